from langsyne.cli.invocation import Invocation, Needs


def encryption_key(invocation: Invocation) -> None:
    """Print an embedded store's key.

    Keep it apart from your backups: they cannot be read without it. LANGSYNE_KEY takes it as printed.
    """
    with invocation.open(Needs.STORE) as store:
        secret = store.encryption_key()
    invocation.report({"key": secret}, [secret])
