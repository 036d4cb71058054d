"""Labelled sentences, as the corpora's JSON lines hold them and as bracketed text."""

import gzip
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from headtail_train.errors import InputError
from headtail_train.files import read_text, write_whole

Row = dict[str, Any]


class Span(NamedTuple):
    start: int
    end: int
    type: str

    def inside(self, other: "Span") -> bool:
        """Within `other` and shorter than it."""
        return other.start <= self.start and self.end <= other.end and self[:2] != other[:2]

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end

    def crosses(self, other: "Span") -> bool:
        return self.overlaps(other) and self[:2] != other[:2] and not (self.inside(other) or other.inside(self))

    def moved(self, by: int) -> "Span":
        return Span(self.start + by, self.end + by, self.type)


def outermost(spans: Iterable[Span]) -> list[Span]:
    spans = sorted(spans)
    return [span for span in spans if not any(span.inside(other) for other in spans)]


@dataclass(frozen=True)
class Labelled:
    tokens: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()

    def __add__(self, other: "Labelled") -> "Labelled":
        moved = tuple(span.moved(len(self.tokens)) for span in other.spans)
        return Labelled(self.tokens + other.tokens, self.spans + moved)

    def cut(self, start: int, end: int) -> "Labelled":
        """Those tokens, with the spans that lie wholly among them."""
        spans = (span.moved(-start) for span in self.spans if start <= span.start and span.end <= end)
        return Labelled(self.tokens[start:end], tuple(spans))

    def row(self, identifier: str) -> Row:
        entities = [span._asdict() for span in sorted(set(self.spans))]
        return {"id": identifier, "tokens": list(self.tokens), "entities": entities}

    def __str__(self) -> str:
        words = list(self.tokens)
        for span in sorted(self.spans, key=lambda span: span.end - span.start):
            words[span.start] = "[" + words[span.start]
            words[span.end - 1] += "]" + span.type
        return " ".join(words)


def parse(text: str) -> Labelled:
    """Reads `the [Bank of [England]LOC]ORG 's vote`. Tokens are cut at spaces and brackets."""
    tokens: list[str] = []
    spans = []
    starts = []
    for part in re.findall(r"\[|\][A-Za-z]*|[^\s\[\]]+", text):
        if part == "[":
            starts.append(len(tokens))
        elif not part.startswith("]"):
            tokens.append(part)
        elif not starts or starts[-1] == len(tokens) or part == "]":
            raise ValueError(f"a closing bracket needs an opening one, a token and a type: {text}")
        else:
            spans.append(Span(starts.pop(), len(tokens), part[1:]))
    if starts:
        raise ValueError(f"a bracket is never closed: {text}")
    return Labelled(tuple(tokens), tuple(sorted(spans)))


def spans_of(row: Row) -> list[Span]:
    return [Span(entity["start"], entity["end"], entity["type"]) for entity in row["entities"]]


def spans_of_tags(tags: Sequence[str]) -> list[Span]:
    """Joins BIO tags. An `I-` that follows another type starts a span."""
    spans: list[Span] = []
    for index, tag in enumerate(tags):
        if tag.startswith("I-") and spans and spans[-1][1:] == (index, tag[2:]):
            spans[-1] = spans[-1]._replace(end=index + 1)
        elif tag != "O":
            spans.append(Span(index, index + 1, tag[2:]))
    return spans


def read_rows(path: Path) -> Iterator[Row]:
    """With every field that the corpus has, such as `named`."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if line.strip():
                yield json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}:{number}: not JSON: {error.msg}") from None


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    data = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
    write_whole(path, gzip.compress(data, mtime=0))
