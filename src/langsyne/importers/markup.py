"""HTML as the text that a reader sees. What is quoted comes out behind "> ", as in plain mail."""

import re
from contextlib import suppress
from html.parser import HTMLParser

_UNSEEN = ("script", "style", "title", "template")
_BLOCKS = frozenset("p div br tr li ul ol table blockquote pre hr h1 h2 h3 h4 h5 h6 section article dt dd".split())
# For each of these that never ends, the parser would search all the rest of the text.
_COMMENT, _UNCLOSED = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL), re.compile(r"<(?![^<>]*+>)")
_SPACE = re.compile(r"\s+")
_PADDING = str.maketrans("", "", "\u200b\u200c\u034f\u00ad\ufeff")  # newsletters fill their previews with these


def as_text(html: str) -> str:
    parser = _Text()
    with suppress(AssertionError):  # how the parser refuses a malformed declaration; what came before is kept
        parser.feed(_UNCLOSED.sub("&lt;", _COMMENT.sub("", html)))
        parser.close()
    parser.end_line()
    return re.sub(r"\n{3,}", "\n\n", "\n".join(parser.lines)).strip()


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self._pieces: list[str] = []
        self._unseen = self._quoted = self._preformatted = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._cross(tag, 1)

    def handle_endtag(self, tag: str) -> None:
        if tag != "br":
            self._cross(tag, -1)

    def handle_data(self, data: str) -> None:
        if self._unseen:
            return
        first, *others = data.split("\n") if self._preformatted else [data]
        self._pieces.append(first)
        for line in others:
            self.end_line(even_if_empty=True)
            self._pieces.append(line)

    def end_line(self, *, even_if_empty: bool = False) -> None:
        line = _SPACE.sub(" ", "".join(self._pieces).translate(_PADDING)).strip()
        self._pieces.clear()
        if line or even_if_empty:
            self.lines.append(f"> {line}".strip() if self._quoted else line)

    def _cross(self, tag: str, step: int) -> None:
        if tag in _BLOCKS:
            self.end_line(even_if_empty=tag == "br")
        elif tag in ("td", "th"):
            self._pieces.append(" ")
        self._unseen = max(self._unseen + step * (tag in _UNSEEN), 0)
        self._quoted = max(self._quoted + step * (tag == "blockquote"), 0)
        self._preformatted = max(self._preformatted + step * (tag == "pre"), 0)
