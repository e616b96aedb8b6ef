"""Remembered text in a prompt. It stays inside its block and on its own line, and is otherwise unchanged."""

import re

_DELIMITER = re.compile(r"<(?=\s*/?\s*(?:memory|conversation|evidence|role)\b)", re.IGNORECASE)


def block(tag: str, body: str, **attributes: str) -> str:
    """The reader skips such a block, so our own words are never learned when a client sends them back."""
    opening = "".join([tag, *(f' {name}="{value}"' for name, value in attributes.items())])
    return f"<{opening}>\n{body}\n</{tag}>"


def inert(text: str) -> str:
    return _DELIMITER.sub("&lt;", " ".join(text.split()))
