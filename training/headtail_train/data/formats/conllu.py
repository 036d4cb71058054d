"""CoNLL-U with mentions as `Entity=` brackets in the last column, as in GUM and CorefUD."""

import re
from pathlib import Path

from ..corpus import Example, Span, checked_spans
from .lines import Line, LineError, blocks, numbered

_COLUMNS = 10
_BRACKET = re.compile(r"\(([^()]+)(\))?|([^()]+)\)")


def fits(lines: list[str]) -> bool:
    first = next((line for line in lines if line.strip() and not line.startswith("#")), "").split("\t")
    return len(first) == _COLUMNS and first[0][:1].isdecimal() and first[-1] != "O" and first[2] != "O"


def read(text: str, _: Path) -> list[Example]:
    examples = []
    comments = {"global.Entity": "eid-etype"}
    for block in blocks(numbered(text)):
        comments.pop("sent_id", None)
        for _number, line in block:
            if match := re.fullmatch(r"# *(.+?) *= *(.*?) *", line):
                comments[match[1]] = match[2]
        names = comments["global.Entity"].split("-")
        type_field = next((names.index(name) for name in ("etype", "entity") if name in names), 1)
        tokens, spans = _sentence([line for line in block if not line[1].startswith("#")], type_field)
        if tokens:
            examples.append(Example(tokens, None, spans, comments.get("sent_id"), comments.get("newdoc id")))
    return examples


def _sentence(lines: list[Line], type_field: int) -> tuple[list[str], list[Span]]:
    tokens: list[str] = []
    spans = []
    opened: dict[str, list[tuple[int, str, int]]] = {}
    for number, line in lines:
        cells = line.split("\t")
        if len(cells) != _COLUMNS:
            raise LineError(number, f"CoNLL-U has {_COLUMNS} columns, and this line has {len(cells)}")
        start = len(tokens)
        if cells[0].isdecimal():  # not a contraction (1-2) or an empty node (1.1)
            tokens.append(cells[1])
        brackets = next((item[7:] for item in cells[9].split("|") if item.startswith("Entity=")), "")
        for opening, closes, closing in _BRACKET.findall(brackets):
            parts = (opening or closing).split("-")
            if opening and (len(parts) <= type_field or not parts[type_field]):
                raise LineError(number, f"the mention {opening[:40]!r} has no type")
            if opening:
                opened.setdefault(parts[0], []).append((start, parts[type_field], number))
            if closes or closing:
                if not opened.get(parts[0]):
                    raise LineError(number, f"the mention {parts[0][:40]} ends here but never began")
                first, kind, _ = opened[parts[0]].pop()
                if first < len(tokens):
                    spans.append(Span(first, len(tokens), kind))
    if unclosed := [number for stack in opened.values() for _, _, number in stack]:
        raise LineError(min(unclosed), "a mention begins here and does not end within its sentence")
    return tokens, checked_spans(spans, len(tokens))
