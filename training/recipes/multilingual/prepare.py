"""Brings corpora in six languages to one set of types, and adds the inner names that the flat ones lack."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from ..common import restyle
from ..common.labelled import Labelled, Row, Span, outermost, read_rows, spans_of, write_rows
from ..news.review import Gazetteer, with_known_inner_names


@dataclass(frozen=True)
class Corpus:
    name: str
    sentences: int  # how many to train on
    marks_misc: bool = False
    nested: bool = False


# Russian and Swedish are left out, so that they can show how the model does on a language that it was not taught.
CORPORA = (
    Corpus("germeval2014", 8000, marks_misc=True, nested=True),
    Corpus("danplus", 2200, marks_misc=True, nested=True),
    Corpus("norne-nob", 4500, marks_misc=True),
    Corpus("uner-hr-set", 4500),
    Corpus("uner-pt-bosque", 3300),
    Corpus("uner-zh-gsdsimp", 1500),
)
# Derived forms, such as "German", are not names. A country that acts is a place, as in the model news.
TYPES = {"PER": "PER", "ORG": "ORG", "LOC": "LOC", "GPE_LOC": "LOC", "GPE_ORG": "LOC"}
MISC_TYPES = dict.fromkeys(("OTH", "MISC", "PROD", "EVT"), "MISC")

_DEV_SENTENCES = 250
_WITHOUT_NAMES = 0.15
_IN_CAPITALS, _IN_LOWER_CASE, _AS_HEADLINE = 0.02, 0.03, 0.05
_DIGRAPHS = {"lj": "љ", "Lj": "Љ", "LJ": "Љ", "nj": "њ", "Nj": "Њ", "NJ": "Њ", "dž": "џ", "Dž": "Џ", "DŽ": "Џ"}
_LATIN, _CYRILLIC = "abvgdđežzijklmnoprstćufhcčš", "абвгдђежзијклмнопрстћуфхцчш"
_TO_CYRILLIC = str.maketrans(_LATIN + _LATIN.upper(), _CYRILLIC + _CYRILLIC.upper())
_CONTRACTIONS = {
    (preposition, article): stem + article
    for preposition, stem in (("de", "d"), ("em", "n"), ("por", "pel"))
    for article in ("o", "a", "os", "as")
} | {("a", "o"): "ao", ("a", "os"): "aos", ("a", "a"): "à", ("a", "as"): "às"}


def with_contractions(sentence: Labelled) -> Labelled:
    """The Portuguese treebank writes "de o" where the text has "do"."""
    for at in reversed(range(len(sentence.tokens) - 1)):
        joined = _CONTRACTIONS.get((sentence.tokens[at], sentence.tokens[at + 1]))
        if joined and not any(at + 1 in span[:2] for span in sentence.spans):
            spans = (Span(s.start - (s.start > at), s.end - (s.end > at), s.type) for s in sentence.spans)
            sentence = Labelled((*sentence.tokens[:at], joined, *sentence.tokens[at + 2 :]), tuple(spans))
    return sentence


def in_cyrillic(sentence: Labelled) -> Labelled:
    """Croatian in the Serbian alphabet, which is the only Cyrillic that the model is taught."""

    def respelt(token: str) -> str:
        if set(token.lower()) & set("qwxy"):
            return token
        for digraph, letter in _DIGRAPHS.items():
            token = token.replace(digraph, letter)
        return token.translate(_TO_CYRILLIC)

    return Labelled(tuple(map(respelt, sentence.tokens)), sentence.spans)


def with_names_in_compounds(sentence: Labelled, known: Gazetteer) -> Labelled:
    """GermEval's scheme marks all of "SPD-Chef" as ORGpart. Where the name is a known one, this gives [SPD]-Chef."""
    for span in sorted(outermost(sentence.spans), reverse=True):
        kind, parts = span.type.removesuffix("part"), sentence.tokens[span.start].split("-")
        if kind == span.type or span.end - span.start > 1 or not all(parts):
            continue
        tokens = tuple(token for part in parts for token in ("-", part))[1:]
        names = tuple(Span(at, at + 1, kind) for at, token in enumerate(tokens) if known.get((token,)) == kind)
        sentence = restyle.with_name(sentence, span, Labelled(tokens, names))
    return sentence


def _retyped(sentence: Labelled, types: dict[str, str]) -> Labelled:
    return Labelled(sentence.tokens, tuple(s._replace(type=types[s.type]) for s in sentence.spans if s.type in types))


def _gazetteer(sentences: Sequence[Labelled]) -> Gazetteer:
    """Each name that occurs twice, with its commonest type."""
    counts = Counter((s.tokens[span.start : span.end], span.type) for s in sentences for span in outermost(s.spans))
    return {name: kind for (name, kind), count in reversed(counts.most_common()) if count > 1}


def _read(corpora: Path, corpus: Corpus) -> tuple[list[Labelled], list[Labelled]]:
    train, dev = (
        [Labelled(tuple(row["tokens"]), tuple(spans_of(row))) for row in read_rows(corpora / corpus.name / file)]
        for file in ("train.jsonl.gz", "dev.jsonl.gz")
    )
    types = TYPES | MISC_TYPES if corpus.marks_misc else TYPES
    known = _gazetteer([_retyped(sentence, TYPES) for sentence in train])

    def converted(sentence: Labelled) -> Labelled:
        if corpus.nested:
            return _retyped(with_names_in_compounds(sentence, known), types)
        return with_known_inner_names(_retyped(sentence, types), known)

    return list(map(converted, train)), list(map(converted, dev[:: len(dev) // _DEV_SENTENCES]))


def _chosen(sentences: list[Labelled], count: int, chance: random.Random) -> list[Labelled]:
    """Those that nest come first, as they are few."""
    chance.shuffle(sentences)
    plain = [sentence for sentence in sentences if not sentence.spans][: round(count * _WITHOUT_NAMES)]
    named = sorted((s for s in sentences if s.spans), key=lambda s: len(outermost(s.spans)) == len(s.spans))
    return plain + named[: count - len(plain)]


def _restyled(sentence: Labelled, chance: random.Random) -> Labelled:
    draw = chance.random()
    if draw < _IN_CAPITALS:
        return restyle.in_capitals(sentence)
    if draw < _IN_CAPITALS + _IN_LOWER_CASE:
        return restyle.in_lower_case(sentence)
    return restyle.without_full_stop(sentence) if draw > 1 - _AS_HEADLINE else sentence


def _unspaced_row(sentence: Labelled, identifier: str) -> Row:
    starts = [0, *accumulate(map(len, sentence.tokens))]
    entities = [Span(starts[span.start], starts[span.end], span.type)._asdict() for span in sentence.spans]
    return {"id": identifier, "text": "".join(sentence.tokens), "entities": entities}


def _rows(corpus: Corpus, sentences: Sequence[Labelled]) -> Iterator[Row]:
    for index, sentence in enumerate(sentences):
        identifier = f"{corpus.name}-{index}"
        if corpus.name == "uner-zh-gsdsimp":
            yield _unspaced_row(sentence, identifier)
        elif corpus.name == "uner-hr-set" and index % 3 == 0:
            yield in_cyrillic(sentence).row(identifier)
        elif corpus.name == "uner-pt-bosque":
            yield with_contractions(sentence).row(identifier)
        else:
            yield sentence.row(identifier)


def prepare(corpora: Path, out: Path) -> None:
    chance = random.Random(1)
    files: dict[str, list[Row]] = {}
    for corpus in CORPORA:
        train, dev = _read(corpora, corpus)
        train = [_restyled(sentence, chance) for sentence in _chosen(train, corpus.sentences, chance)]
        part = "four-types" if corpus.marks_misc else "three-types"
        files.setdefault(part, []).extend(_rows(corpus, train))
        files.setdefault(f"{part}-dev", []).extend(_rows(corpus, dev))
    for name, rows in files.items():
        write_rows(out / f"{name}.jsonl.gz", rows)
