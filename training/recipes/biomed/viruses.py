"""Recent sentences about viruses and outbreaks, which the labelled corpora are too old to hold."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from ..common.labelled import Labelled, Span
from ..common.selection import with_rare_keys
from .vocabularies import Name, read_rows, words_of

_VIRUSES_IN_MESH = "B04"
_ACRONYM = re.compile(r"[A-Z]{3}[\w-]*")
_OUTBREAKS = ("pandemic", "epidemic", "outbreak")
_LONGEST_NAME = 5  # words
_MOST_OF_A_NAME = 350  # sentences


def read_viruses(vocabularies: Path) -> set[Name]:
    """Those that go by an acronym, such as MERS-CoV."""
    entries = read_rows(vocabularies / "mesh-descriptors.jsonl.gz")
    viruses = (entry for entry in entries if any(tree.startswith(_VIRUSES_IN_MESH) for tree in entry.get("tree", [])))
    terms = (term for entry in viruses for term in (entry["name"], *entry.get("synonyms", [])))
    return {words_of(term) for term in terms if _ACRONYM.fullmatch(term)}


def _mentions(tokens: tuple[str, ...], viruses: set[Name]) -> Iterator[Span]:
    for start in (at for at, token in enumerate(tokens) if token.isupper()):
        ends = range(min(start + _LONGEST_NAME, len(tokens)), start, -1)
        if end := next((end for end in ends if tokens[start:end] in viruses), None):
            yield Span(start, end, "species")


def topics(sentence: Labelled, viruses: set[Name]) -> list[Name]:
    """The viruses that it names, and its words for an outbreak."""
    named = [sentence.tokens[span.start : span.end] for span in _mentions(sentence.tokens, viruses)]
    return named + [(token,) for token in sentence.tokens if token.lower() in _OUTBREAKS]


def chosen(sentences: Iterable[Labelled], viruses: set[Name]) -> list[Labelled]:
    found = partial(topics, viruses=viruses)
    return with_rare_keys(filter(found, sentences), found, _MOST_OF_A_NAME)


def corrected(sentence: Labelled, viruses: set[Name]) -> Labelled:
    """Mends a model's labels: a virus is a species, also within a disease, and "pandemic" is no part of a name."""
    tokens, mentions = sentence.tokens, list(_mentions(sentence.tokens, viruses))
    spans = set(mentions)
    for span in sentence.spans:
        while span.end > span.start and tokens[span.end - 1].lower() in _OUTBREAKS:
            span = span._replace(end=span.end - 1 - (tokens[span.end - 2] == ")"))
        if span.end > span.start and all(virus.inside(span) for virus in mentions if virus.overlaps(span)):
            spans.add(span)
    return Labelled(tokens, tuple(sorted(spans)))
