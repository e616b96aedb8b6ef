"""Remembered text in a prompt. It stays inside its block, and is otherwise unchanged."""

import re

_DELIMITER = re.compile(r"<(?=\s*/?\s*(?:memory|conversation|evidence|excerpt|role)\b)", re.IGNORECASE)


def block(tag: str, body: str, **attributes: str) -> str:
    """The reader skips such a block, so our own words are never learned when a client sends them back."""
    opening = "".join([tag, *(f' {name}="{value}"' for name, value in attributes.items())])
    return f"<{opening}>\n{body}\n</{tag}>"


def inert(text: str) -> str:
    return _DELIMITER.sub("&lt;", " ".join(text.split()))


def verbatim(text: str) -> str:
    """With its spacing, as code needs. Several lines get a block, so that none can pass for a line of ours."""
    escaped = _DELIMITER.sub("&lt;", text)
    return block("excerpt", escaped) if len(escaped.strip().splitlines()) > 1 or escaped[:1].isspace() else escaped
