"""The command that installs an extra. The project is not on PyPI, where its name may be a stranger's."""

import json
from pathlib import Path


def install_command(extra: str) -> str:
    """A pip command for the source that this copy was installed from, as the installer recorded it (PEP 610)."""
    from importlib import metadata  # these are slow to import, and only an error needs them
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    try:
        origin = json.loads(metadata.distribution("langsyne").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        origin = {}
    url = urlsplit(origin.get("url", ""))
    if url.scheme == "file" and (path := Path(url2pathname(url.path))).exists():
        editable = "--editable " if origin.get("dir_info", {}).get("editable") else ""
        return f'pip install {editable}"{path}[{extra}]"'
    if vcs := origin.get("vcs_info"):
        return f'pip install "langsyne[{extra}] @ {vcs["vcs"]}+{url.geturl()}@{vcs["commit_id"]}"'
    if url.scheme in ("http", "https"):
        return f'pip install "langsyne[{extra}] @ {url.geturl()}"'
    return f'in a clone of Langsyne\'s repository, run pip install ".[{extra}]"'
