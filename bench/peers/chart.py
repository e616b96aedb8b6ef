"""Four of the figures as bars, in SVG."""

from collections.abc import Iterator, Mapping
from html import escape

PANELS = {"sampled": "higher", "indexing": "higher", "latency": "lower", "start": "lower"}
_WIDTH, _LABELS, _BARS, _ROW = 440, 130, 210, 24
_OURS, _THEIRS, _INK, _FAINT = "#1f6f63", "#a9b1b7", "#1c2226", "#5d676e"

Results = Mapping[str, Mapping[str, float]]


def drawn(results: Results, rows: Mapping[str, tuple[str, str]]) -> str:
    height = 64 + _ROW * len(results)
    size = f'width="{2 * _WIDTH}" height="{2 * height + 12}"'
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="{_INK}">']
    parts.append(f'<rect {size} fill="white"/>')
    for place, (key, better) in enumerate(PANELS.items()):
        parts.append(f'<g transform="translate({16 + place % 2 * _WIDTH} {12 + place // 2 * height})">')
        parts += [*_panel({name: each[key] for name, each in results.items()}, *rows[key], better), "</g>"]
    return "\n".join([*parts, "</svg>\n"])


def _panel(values: Mapping[str, float], title: str, form: str, better: str) -> Iterator[str]:
    yield f'<text y="16" font-weight="bold">{escape(title)}</text>'
    yield f'<text y="33" font-size="11" fill="{_FAINT}">{better} is better</text>'
    for place, (name, value) in enumerate(values.items()):
        top, length = 42 + place * _ROW, max(_BARS * value / max(values.values()), 1)
        yield f'<text y="{top + 13}">{escape(name)}</text>'
        yield f'<rect x="{_LABELS}" y="{top}" width="{length:.1f}" height="17" fill="{_THEIRS if place else _OURS}"/>'
        yield f'<text x="{_LABELS + length + 6:.1f}" y="{top + 13}">{form.format(value)}</text>'
