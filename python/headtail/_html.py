"""Draws nested entities for a notebook. All styles are inline, so nothing leaks into the page around it."""

import html
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from headtail._results import Entity

# The characters of Unicode's category Cc, but for the tab and the line ends.
_CONTROLS = dict.fromkeys({*range(0x20), *range(0x7F, 0xA0)} - set(b"\t\n\r"), "\N{REPLACEMENT CHARACTER}")
_LEVEL_PIXELS = 4
_GOLDEN_ANGLE = 137  # Degrees. Its multiples stay far apart on the colour wheel.


class PlainText(NamedTuple):
    """A field of marked-up text as a reader sees it."""

    text: bytes
    spans: dict[tuple[int, int], tuple[int, int]]  # From an entity's start and end to bytes of `text`.


class _Mark(NamedTuple):
    entity: "Entity"
    hue: int
    start: int
    end: int
    children: list["_Mark"]


def _escape(text: str) -> str:
    return html.escape(text.translate(_CONTROLS))


def _nest(marks: list[_Mark]) -> list[_Mark]:
    """Returns the outermost marks. Equal spans go one inside the other."""
    outermost: list[_Mark] = []
    path: list[_Mark] = []
    for mark in sorted(marks, key=lambda mark: (mark.start, -mark.end)):
        while path and path[-1].end < mark.end:
            path.pop()
        (path[-1].children if path else outermost).append(mark)
        path.append(mark)
    return outermost


def _draw_mark(entity: "Entity", hue: int, inside: str, height: int) -> str:
    # Translucent colours suit both light and dark themes.
    colour = f"hsla({hue},70%,50%"
    box = f"background:{colour},.16);border:1px solid {colour},.8);border-radius:{4 + 2 * height}px;color:inherit"
    padding = f"padding:{1 + _LEVEL_PIXELS * height}px 4px;margin:0 1px"
    label = _escape(" ".join([entity.type, *entity.ids]))
    return (
        f'<mark title="{_escape(entity.type)} {entity.score:.2f}" style="{box};{padding}">{inside}'
        f'<small style="margin-left:.4em;font-size:.7em;font-weight:bold;white-space:nowrap">{label}</small></mark>'
    )


def _draw_range(text: str | bytes, start: int, end: int, marks: list[_Mark]) -> tuple[str, int]:
    """Returns the HTML, and how many levels of marks it has."""

    def between(start: int, end: int) -> str:
        part = text[start:end]
        return _escape(part.decode() if isinstance(part, bytes) else part)

    parts, levels = [], 0
    for mark in marks:
        inside, height = _draw_range(text, max(start, mark.start), mark.end, mark.children)
        parts += [between(start, mark.start), _draw_mark(mark.entity, mark.hue, inside, height)]
        start, levels = mark.end, max(levels, height + 1)
    return "".join([*parts, between(start, end)]), levels


def _draw_field(source: str, entities: Sequence["Entity"], hues: dict[str, int], plain: PlainText | None) -> str:
    text = plain.text.rstrip() if plain else source
    marks = []
    for entity in entities:
        start, end = plain.spans[entity.start, entity.end] if plain else (entity.start, entity.end)
        marks.append(_Mark(entity, hues[entity.type], start, end, []))
    inside, levels = _draw_range(text, 0, len(text), _nest(marks))
    style = f"white-space:pre-line;line-height:calc(1.5em + {2 * _LEVEL_PIXELS * levels}px)"
    return f'<div dir="auto" style="{style}">{inside}</div>'


def draw(
    fields: dict[str, str], entities: Sequence["Entity"], types: Sequence[str], plain: dict[str, PlainText]
) -> str:
    """`types` are the model's, so that each has the same colour in every result. A watch list may add others."""
    all_types = dict.fromkeys([*types, *(entity.type for entity in entities)])
    hues = {name: (210 + index * _GOLDEN_ANGLE) % 360 for index, name in enumerate(all_types)}
    by_field: dict[str, list[Entity]] = {name: [] for name in fields}
    for entity in entities:
        by_field[entity.field].append(entity)
    parts = []
    for name, text in fields.items():
        if len(fields) > 1:
            parts.append(f'<div style="margin-top:.5em;font-size:.8em;opacity:.6">{_escape(str(name))}</div>')
        parts.append(_draw_field(text, by_field[name], hues, plain.get(name)))
    # These classes keep Jupyter from setting what lies between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
