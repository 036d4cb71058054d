"""Runs the real program on labelled texts, and counts exact matches of offsets and type."""

import json
import resource
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from .labelled import Labelled, Row, Span

Selection = Callable[[Iterable[Span]], Iterable[Span]]


@dataclass(frozen=True)
class Case:
    """A record for the program, and its entities in code points."""

    record: Row
    gold: tuple[Span, ...]


def _token_starts(sentence: Labelled) -> list[int]:
    """The program reads tokens as if joined by single spaces."""
    return [0, *accumulate(len(token) + 1 for token in sentence.tokens)]


def in_code_points(sentence: Labelled) -> tuple[Span, ...]:
    starts = _token_starts(sentence)
    return tuple(Span(starts[span.start], starts[span.end] - 1, span.type) for span in sentence.spans)


def sentence_case(sentence: Labelled) -> Case:
    return Case({"tokens": list(sentence.tokens)}, in_code_points(sentence))


def article_case(text: str, sentences: Iterable[Labelled]) -> Case:
    """Finds the sentences' tokens in the raw text, in order."""
    gold: list[Span] = []
    cursor = 0
    for sentence in sentences:
        places = []
        for token in sentence.tokens:
            start = text.find(token, cursor)
            if start < 0 or text[cursor:start].strip():
                raise ValueError(f"expected {token!r} in the article, at {text[cursor : cursor + 30]!r}")
            cursor = start + len(token)
            places.append((start, cursor))
        gold += (Span(places[span.start][0], places[span.end - 1][1], span.type) for span in sentence.spans)
    return Case({"text": text}, tuple(gold))


@dataclass(frozen=True)
class Score:
    right: int
    found: int
    gold: int

    @property
    def precision(self) -> float:
        return 100 * self.right / max(self.found, 1)

    @property
    def recall(self) -> float:
        return 100 * self.right / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 200 * self.right / max(self.found + self.gold, 1)

    def __str__(self) -> str:
        return f"{self.f1:.1f} (P {self.precision:.1f}, R {self.recall:.1f})"


def score(cases: Sequence[Case], results: Sequence[Sequence[Span]], select: Selection = list) -> Score:
    pairs = [(set(select(case.gold)), set(select(found))) for case, found in zip(cases, results, strict=True)]
    return Score(sum(len(g & f) for g, f in pairs), sum(len(f) for _, f in pairs), sum(len(g) for g, _ in pairs))


def of_types(*types: str) -> Selection:
    return lambda spans: [span for span in spans if span.type in types]


def scored(program: Path, model: str, cases: Sequence[Case], *settings: str) -> list[dict[Span, float]]:
    lines = "".join(json.dumps(case.record) + "\n" for case in cases)
    command = [str(program), "tag", "-m", model, "--from", "jsonl", "--to", "jsonl", "--offsets", "codepoints"]
    command += [f"--set={setting}" for setting in settings]
    output = subprocess.run(command, input=lines.encode(), stdout=subprocess.PIPE, check=True).stdout
    results = (json.loads(line)["entities"] for line in output.splitlines())
    return [{Span(each["start"], each["end"], each["type"]): each["score"] for each in result} for result in results]


def tag(program: Path, model: str, cases: Sequence[Case]) -> list[list[Span]]:
    return [list(scores) for scores in scored(program, model, cases)]


def tag_sentences(program: Path, model: str, sentences: Sequence[Labelled]) -> Iterator[Labelled]:
    """With the model's entities in place of their own. One that starts or ends within a token is left out."""
    for sentence, found in zip(sentences, tag(program, model, list(map(sentence_case, sentences))), strict=True):
        token_at = {start: index for index, start in enumerate(_token_starts(sentence))}
        whole = (span for span in found if span.start in token_at and span.end + 1 in token_at)
        yield Labelled(sentence.tokens, tuple(Span(token_at[s.start], token_at[s.end + 1], s.type) for s in whole))


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def table_row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"
