"""The multilingual model's scores on flat corpora, and its recall of names within names on nested ones."""

from collections.abc import Iterator
from pathlib import Path

from ..common.labelled import Labelled, Span, read_rows, spans_of
from ..common.scoring import Case, score, sentence_case, table_row, tag
from ..news.measure import inner_names, outer_names

_PLACES = ("COUNTRY", "CITY", "STATE_OR_PROVINCE", "DISTRICT", "LOCATION", "FACILITY")
_TYPES = {"PERSON": "PER", "ORGANIZATION": "ORG", "PER": "PER", "ORG": "ORG", "LOC": "LOC"}
_TYPES |= dict.fromkeys(_PLACES, "LOC")
_CORPORA = {
    "test": ("uner-de-pud", "uner-ru-pud", "uner-sv-pud", "uner-en-pud", "germeval2014", "nerel"),
    "dev": ("germeval2014", "danplus", "uner-hr-set"),
}


def _cases(path: Path) -> Iterator[Case]:
    """Only people, organisations and places, so an inner name is one within another of those."""
    for row in read_rows(path):
        spans = tuple(Span(span.start, span.end, _TYPES[span.type]) for span in spans_of(row) if span.type in _TYPES)
        yield Case({"text": row["text"]}, spans) if "text" in row else sentence_case(Labelled(row["tokens"], spans))


def report(corpora: Path, program: Path, model: str, split: str) -> Iterator[str]:
    yield table_row(split, "F1 of outermost PER, ORG and LOC", "inner names", "found")
    yield "|---|---|--:|--:|"
    for corpus in _CORPORA[split]:
        cases = list(_cases(corpora / corpus / f"{split}.jsonl.gz"))
        found = tag(program, model, cases)
        # The gold has lost its other types, so the model's must not hide a name either.
        names = [[span for span in spans if span.type != "MISC"] for spans in found]
        inner = score([Case({}, inner_names(case.gold)) for case in cases], found)
        yield table_row(corpus, score(cases, names if inner.gold else found, outer_names), inner.gold, inner.right)
