"""Raw text with its entities listed apart, by character offsets: brat and PubTator."""

import re
from pathlib import Path

from ...files import read_text
from ..corpus import Example, Span, checked_spans
from .lines import at_line, numbered, whole_number

_PASSAGE = re.compile(r"([^\s|]+)\|([ta])\|(.*)")


def checked_mention(text: str, span: Span, quoted: str) -> Span:
    """Offsets that count bytes, or other line ends, would otherwise teach nonsense without a word of warning."""
    checked_spans([span], len(text))
    found = text[span.start : span.end]
    if re.sub(r"\W", "", found) != re.sub(r"\W", "", quoted):
        raise ValueError(f"the text from {span.start} to {span.end} is {found[:60]!r}, not {quoted[:60]!r}")
    return span


def read_brat(annotations: str, path: Path) -> list[Example]:
    text, spans = read_text(path.with_suffix(".txt")), []
    for number, line in numbered(annotations):
        with at_line(number):
            if not line.strip() or re.match(r"[REAMN#*]\d*\t", line):  # relations, events, attributes, notes
                continue
            match = re.fullmatch(r"T\S*\t(\S+) (\d+ \d+(?:;\d+ \d+)*)\t(.*)", line)
            if not match:
                raise ValueError("not a brat entity, such as 'T1<tab>protein 25 35<tab>NF-kappa B'")
            offsets = [int(offset) for offset in re.split("[ ;]", match[2])]
            if any(text[end:start].strip() for end, start in zip(offsets[1::2], offsets[2::2], strict=False)):
                raise ValueError("the entity is discontinuous, and headtail finds only whole spans")
            spans.append(checked_mention(text, Span(offsets[0], offsets[-1], match[1]), match[3]))
    return [Example(text=text, entities=checked_spans(spans, len(text)), id=path.stem)]


def read_pubtator(text: str, _: Path) -> list[Example]:
    examples: list[Example] = []
    for number, line in numbered(text):
        with at_line(number):
            passage, cells = _PASSAGE.fullmatch(line), line.split("\t")
            if passage and passage[2] == "t":
                examples.append(Example(text=passage[3], id=passage[1]))
            elif line.strip() and (not examples or examples[-1].id != (passage[1] if passage else cells[0])):
                raise ValueError("the line does not start with the id of the title (ID|t|...) above it")
            elif passage:
                examples[-1].text = f"{examples[-1].text}\n{passage[3]}"
            elif line.strip() and not (len(cells) > 3 and cells[1][:1].isalpha()):  # not a relation
                if len(cells) < 5:
                    raise ValueError("a mention has an id, a start, an end, its text and a type, between tabs")
                span = Span(whole_number(cells[1]), whole_number(cells[2]), cells[4])
                examples[-1].entities.append(checked_mention(examples[-1].text or "", span, cells[3]))
    for example in examples:
        example.entities = checked_spans(example.entities, len(example.text or ""))
    return examples
