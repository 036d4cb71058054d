"""GENIA's inline XML, and ACE's annotation files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from xml.parsers import expat

from ...files import read_text
from ..corpus import Example, Span, checked_spans
from .lines import LineError, at_line, whole_number
from .standoff import checked_mention

_GENIA_TYPE = re.compile(r"G#(DNA|RNA|protein|cell_line|cell_type)(_|$)")
_GENIA_TOKEN = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+|\S")
_DEEPEST = 100


@dataclass
class _Element:
    """ElementTree's would not say which line it is on."""

    name: str
    attributes: dict[str, str]
    line: int
    children: "list[_Element | str]" = field(default_factory=list)

    def each(self, *names: str) -> "Iterator[_Element]":
        for child in self.children:
            if isinstance(child, _Element):
                yield from [child] if child.name in names else child.each(*names)

    def text(self) -> str:
        return "".join(child if isinstance(child, str) else child.text() for child in self.children)


def _parse(text: str) -> _Element:
    parser, stack = expat.ParserCreate("utf-8"), [_Element("", {}, 0)]

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(stack) > _DEEPEST:
            raise LineError(parser.CurrentLineNumber, f"elements are nested more than {_DEEPEST} deep")
        element = _Element(name, attributes, parser.CurrentLineNumber)
        stack[-1].children.append(element)
        stack.append(element)

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: stack.pop()
    parser.CharacterDataHandler = lambda data: stack[-1].children.append(data)
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise LineError(error.lineno, f"not XML: {expat.ErrorString(error.code)}") from None
    return stack[0]


def read_genia(text: str, _: Path) -> list[Example]:
    """The five types that the papers use, with their subtypes collapsed and coordinations left out."""
    examples, document = [], None
    for element in _parse(text).each("bibliomisc", "sentence"):
        if element.name == "bibliomisc":
            document = element.text().strip()
        elif element.text().strip():
            examples.append(_genia_sentence(element, document))
    return examples


def _genia_sentence(sentence: _Element, document: str | None) -> Example:
    spans: list[Span] = []

    def walk(element: _Element, start: int) -> int:
        end = start
        for child in element.children:
            end = end + len(child) if isinstance(child, str) else walk(child, end)
        if match := _GENIA_TYPE.match(element.attributes.get("sem", "")):
            spans.append(Span(start, end, match[1]))
        return end

    text = sentence.text()
    cuts = sorted({0, walk(sentence, 0), *(offset for span in spans for offset in span[:2])})
    tokens: list[str] = []
    token_at = {0: 0}
    for start, end in pairwise(cuts):
        tokens += _GENIA_TOKEN.findall(text[start:end])
        token_at[end] = len(tokens)
    entities = [Span(token_at[start], token_at[end], kind) for start, end, kind, _ in spans if text[start:end].strip()]
    return Example(tokens, entities=checked_spans(entities, len(tokens)), doc=document)


def read_ace(annotations: str, path: Path) -> list[Example]:
    """NAME.apf.xml, beside NAME.sgm. Offsets count the source's characters without its tags, and include the end."""
    name = path.name.removesuffix(".apf.xml")
    text = re.sub(r"<[^<>]*>", "", read_text(path.with_name(f"{name}.sgm")).replace("\r\n", "\n"))
    text = re.sub(r"(?<!\n)\n(?!\n)", " ", text)  # The sources are wrapped in mid-sentence.
    spans = []
    for entity in _parse(annotations).each("entity"):
        for extent in (extent for mention in entity.each("entity_mention") for extent in mention.each("extent")):
            for characters in extent.each("charseq"):
                with at_line(characters.line):
                    start, end = (whole_number(characters.attributes.get(key, "")) for key in ("START", "END"))
                    span = Span(start, end + 1, entity.attributes.get("TYPE", ""))
                    quoted = characters.text()
                    if "&amp;" in text[start : end + 1] and "&amp;" not in quoted:
                        quoted = quoted.replace("&", "&amp;")
                    spans.append(checked_mention(text, span, quoted))
    return [Example(text=text, entities=checked_spans(spans, len(text)), id=name)]
