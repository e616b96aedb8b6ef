"""Wiping the unallocated space of one encrypted page.

`secure_delete` zeroes a row where it lies. But when SQLite rebalances a b-tree, it leaves copies of the rows that it
moved between a page's cell pointers and its cells, and no statement or pragma reaches those.
The layouts are SQLite's (sqlite.org/fileformat.html) and SQLCipher 4's defaults.
"""

import hashlib
import hmac
import os
from collections.abc import Callable

from langsyne.storage.keys import Key

PAGE_BYTES = 4_096
MOST_PAGES = 2**25 - 1
"""Overflow and free-list pages open with a page number. Up to this one, its first byte is no b-tree page's type."""

_IV_BYTES, _HMAC_BYTES = 16, 64
_BODY_BYTES = PAGE_BYTES - _IV_BYTES - _HMAC_BYTES
_POINTER_MAP_EVERY = _BODY_BYTES // 5 + 1
_HMAC_SALT_MASK, _HMAC_KEY_ROUNDS = 0x3A, 2
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}  # by type: interior and leaf pages, of indexes and of tables


class PageWiper:
    def __init__(self, key: Key) -> None:
        from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes  # a recall never needs them

        secret, salt = bytes.fromhex(key.secret), bytes(byte ^ _HMAC_SALT_MASK for byte in bytes.fromhex(key.store_id))
        aes = algorithms.AES(secret)
        self._cipher: Callable[[bytes], Cipher[modes.CBC]] = lambda iv: Cipher(aes, modes.CBC(iv))
        self._hmac_key = hashlib.pbkdf2_hmac("sha512", secret, salt, _HMAC_KEY_ROUNDS, len(secret))

    def wiped(self, number: int, page: bytes) -> bytes | None:
        """The page with zeros in its unallocated space, or None if it has nothing else there."""
        if number == 1 or number % _POINTER_MAP_EVERY == 2:  # the file's header, and maps that can look like b-trees
            return None
        body, iv = page[:_BODY_BYTES], page[_BODY_BYTES:-_HMAC_BYTES]
        plain = self._cipher(iv).decryptor().update(body)
        if (header := _HEADER_BYTES.get(plain[0])) is None:
            return None
        start, end = header + 2 * int.from_bytes(plain[3:5]), int.from_bytes(plain[5:7])
        if not plain[start:end].strip(b"\0"):
            return None
        if self._signed(number, body + iv) != page:  # signing it anew would hide the damage
            raise ValueError(f"page {number} is malformed")
        iv = os.urandom(_IV_BYTES)
        body = self._cipher(iv).encryptor().update(plain[:start] + bytes(end - start) + plain[end:])
        return self._signed(number, body + iv)

    def _signed(self, number: int, content: bytes) -> bytes:
        return content + hmac.digest(self._hmac_key, content + number.to_bytes(4, "little"), "sha512")
