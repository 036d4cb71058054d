"""The news models beside spaCy's en_core_web_trf, on English news from outside the West."""

import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..common.labelled import Labelled, Span, read_rows, spans_of, write_rows
from ..common.scoring import Case, in_code_points, of_types, score, table_row, tag
from .measure import outer_names
from .names import CORE_TYPES

_TYPES = {"Person": "PER", "Organization": "ORG", "Location": "LOC", "Facility": "LOC"}
_BARE_NAME = re.compile(r"(?:the )?(.+?)(?: ?['’]s?)?", re.IGNORECASE | re.DOTALL)


def as_core_types(spans: Iterable[Span]) -> list[Span]:
    """The corpus's people, organisations and places, under our names for them."""
    return [span._replace(type=_TYPES[span.type]) for span in spans if span.type in _TYPES]


def bare_names(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """The outermost people, organisations and places, less the article and the possessive on which taggers differ."""
    matches = ((_BARE_NAME.fullmatch(text, span.start, span.end), span.type) for span in outer_names(spans))
    return tuple(Span(*match.span(1), kind) for match, kind in matches if match)


def read_cases(corpora: Path, split: str) -> list[Case]:
    cases = []
    for row in read_rows(corpora / f"worldwide/{split}.jsonl.gz"):
        spans = tuple(as_core_types(spans_of(row)))
        text = " ".join(row["tokens"])
        cases.append(Case({"text": text}, bare_names(text, in_code_points(Labelled(tuple(row["tokens"]), spans)))))
    return cases


def tag_with_spacy(python: Path, cases: Sequence[Case]) -> list[list[Span]]:
    with tempfile.TemporaryDirectory() as folder:
        texts, labels = Path(folder, "texts.jsonl.gz"), Path(folder, "labels.jsonl")
        write_rows(texts, (case.record for case in cases))
        subprocess.run([python, "-m", f"{__package__}.label_with_spacy", "--as-peer", texts, "-o", labels], check=True)
        return [spans_of(row) for row in read_rows(labels)]


def report(corpora: Path, program: Path, models: Sequence[str], spacy: Path | None, split: str) -> Iterator[str]:
    """`spacy` is the Python of an environment that has en_core_web_trf."""
    cases = read_cases(corpora, split)
    found = {model: tag(program, model, cases) for model in models}
    if spacy:
        found["en_core_web_trf"] = tag_with_spacy(spacy, cases)
    yield table_row(f"Worldwide {split}, {sum(len(case.gold) for case in cases)} names", "F1", *CORE_TYPES)
    yield "|---|---|" + "--:|" * len(CORE_TYPES)
    for name, results in found.items():
        bare = [bare_names(case.record["text"], spans) for case, spans in zip(cases, results, strict=True)]
        by_type = (f"{score(cases, bare, of_types(kind)).f1:.1f}" for kind in CORE_TYPES)
        yield table_row(name, score(cases, bare), *by_type)
