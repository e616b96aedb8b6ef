"""Where the key of an embedded store is kept: the environment, an owner-only file, or the keyring.

A key is filed under the store's id, the salt at the head of its database file, so it follows the
store through moves, copies and backups.
"""

import logging
import os
import re
import secrets
import sys
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from langsyne.errors import StoreKeyError

VARIABLE = "LANGSYNE_KEY"
_SERVICE = "langsyne"

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Key:
    store_id: str
    secret: str = field(repr=False)
    source: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[0-9a-fA-F]{64}", self.secret):
            raise StoreKeyError(
                f"the key in {self.source} is not 64 hexadecimal digits; "
                "`langsyne encryption-key` prints a store's key, and `openssl rand -hex 32` makes a new one"
            )


def find(store_id: str, folder: Path) -> Key:
    if secret := os.environ.get(VARIABLE):
        return Key(store_id, secret.strip(), VARIABLE)
    file = _key_file(store_id)
    if file.is_file():
        if os.name == "posix" and file.stat().st_mode & 0o077:
            raise StoreKeyError(f"other users can read the key file; run: chmod 600 {file}")
        return Key(store_id, file.read_text("utf-8-sig", errors="replace").strip(), str(file))
    if secret := _from_keyring(store_id):
        return Key(store_id, secret, "the system keyring")
    raise StoreKeyError(
        f"the store at {folder} is encrypted, and its key is not in {VARIABLE}, the system keyring or "
        f"{file}. Run `langsyne encryption-key` where the store was made, and set {VARIABLE} to what it prints."
    )


def create(folder: Path) -> Key:
    """A key for a new store, safely kept before anything is encrypted with it."""
    store_id = secrets.token_hex(16)
    if secret := os.environ.get(VARIABLE):
        return Key(store_id, secret.strip(), VARIABLE)
    secret = secrets.token_hex(32)
    if _into_keyring(store_id, secret):
        return Key(store_id, secret, "the system keyring")
    file = _key_file(store_id)
    if file.resolve().is_relative_to(folder.resolve()):
        log.warning("The key file %s lies inside the store's folder: a copy of the folder can be read.", file)
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as stream:
            stream.write(secret + "\n")
            stream.flush()
            os.fsync(stream.fileno())
    except OSError as error:
        raise StoreKeyError(f"cannot keep the new store's key ({error}); set {VARIABLE} instead") from error
    return Key(store_id, secret, str(file))


def _key_file(store_id: str) -> Path:
    return platformdirs.user_config_path(_SERVICE, appauthor=False) / "keys" / f"{store_id}.key"


def _keyring_at_hand() -> bool:
    """A locked keyring asks for its password, and on a headless machine nobody would answer."""
    if os.environ.get("PYTHON_KEYRING_BACKEND"):
        return True
    if os.environ.get("SSH_CONNECTION") or os.environ.get("CI"):
        return False
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def _from_keyring(store_id: str) -> str | None:
    if not _keyring_at_hand():
        return None
    import keyring

    try:
        return keyring.get_password(_SERVICE, store_id)
    except Exception:  # noqa: BLE001 - backends raise their platforms' own errors
        return None


def _into_keyring(store_id: str, secret: str) -> bool:
    if not _keyring_at_hand():
        return False
    import keyring

    try:
        keyring.set_password(_SERVICE, store_id, secret)
    except Exception as error:  # noqa: BLE001 - as above
        log.info("The keyring failed (%s), so the key goes into a file.", type(error).__name__)
        return False
    return _from_keyring(store_id) == secret  # the null backend accepts anything and keeps nothing
