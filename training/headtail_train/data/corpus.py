"""Labelled text, and the JSON lines that hold it."""

import gzip
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..files import write_whole


class Span(NamedTuple):
    """Counts tokens, characters or words, as its owner says. `end` is exclusive. A teacher's `score` is under 1."""

    start: int
    end: int
    type: str
    score: float = 1.0


@dataclass
class Example:
    """A sentence of `tokens`, whose entities count tokens, or a raw `text`, whose entities count code points."""

    tokens: list[str] | None = None
    text: str | None = None
    entities: list[Span] = field(default_factory=list)
    id: str | None = None
    doc: str | None = None

    def as_text(self) -> tuple[str, list[Span]]:
        if self.tokens is None:
            return self.text or "", self.entities
        starts = [0]
        for token in self.tokens:
            starts.append(starts[-1] + len(token) + 1)
        return " ".join(self.tokens), [s._replace(start=starts[s.start], end=starts[s.end] - 1) for s in self.entities]

    def as_json(self) -> dict[str, Any]:
        entities = [
            {"start": s.start, "end": s.end, "type": s.type} | ({} if s.score == 1 else {"score": round(s.score, 3)})
            for s in self.entities
        ]
        fields = {"id": self.id, "tokens": self.tokens, "text": self.text, "entities": entities, "doc": self.doc}
        return {key: value for key, value in fields.items() if value is not None}


def checked_spans(spans: Iterable[Span], length: int) -> list[Span]:
    """In order and without duplicates. Raises ValueError for a span that is not within `length`."""
    unique = {}
    for span in spans:
        if type(span.start) is not int or type(span.end) is not int:
            raise ValueError(f"an entity's start and end must be integers, not {span.start!r} and {span.end!r}")
        if not 0 <= span.start < span.end <= length:
            raise ValueError(f"the entity from {span.start!r} to {span.end!r} is empty or not within 0 to {length}")
        if not isinstance(span.type, str) or not span.type:
            raise ValueError(f"an entity's type must be a name, not {span.type!r}")
        if not isinstance(span.score, int | float) or not 0 <= span.score <= 1:
            raise ValueError(f"an entity's score must be from 0 to 1, not {span.score!r}")
        unique[span[:3]] = span
    return sorted(unique.values(), key=lambda span: (span.start, -span.end, span.type))


def write_examples(path: Path, examples: Sequence[Example]) -> None:
    data = "".join(json.dumps(example.as_json(), ensure_ascii=False) + "\n" for example in examples).encode()
    write_whole(path, gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)
