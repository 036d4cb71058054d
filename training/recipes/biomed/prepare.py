"""Writes the files that the recipes of biomed and biomed-small train on."""

import json
import random
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path

from ..common.abstracts import instructive, sentences_of
from ..common.labelled import Labelled, Row, Span, write_rows
from ..common.restyle import in_capitals, in_title_case, with_name
from ..common.scoring import tag_sentences
from ..common.selection import with_rare_keys
from . import viruses
from .vocabularies import Name, count_abstracts, read_names, read_rows

SIX_TYPES = ("gene", "disease", "chemical", "species", "variant", "cell_line")
# For each corpus, what its types become. BioRED counts a family of genes as a gene.
CORPORA = {
    "biored": {name: name for name in SIX_TYPES},
    "bc5cdr": {"chemical": "chemical", "disease": "disease"},
    "ncbi-disease": {"disease": "disease"},
    "nlm-gene": {"gene": "gene", "gene_family": "gene"},
    "gnormplus": {"gene": "gene", "gene_family": "gene"},
    "tmvar3": {"variant": "variant"},
}
_INNER_TYPES = {"disease": ("gene", "chemical"), "variant": ("gene",), "cell_line": ("gene",)}
_ROUNDS = 4  # of varied copies of BioRED
_RECENT_SENTENCES = 13000
_SEEN_ENOUGH = 2
_VARIANT = re.compile(r"[A-Z]\d{2,4}[A-Z]|[A-Z][a-z]{2}\d+[A-Z][a-z]{2}|rs\d{3,}|\d+(del|ins|dup)\w*")
_SWAPPED, _IN_CAPITALS, _IN_TITLE_CASE = 0.6, 0.1, 0.05


def held_out_ids(corpora: Path) -> set[str]:
    paths = [path for name in CORPORA for split in ("dev", "test") for path in (corpora / name).glob(f"{split}.*")]
    return {row["id"] for path in paths for row in read_rows(path)}


def read_abstracts(corpora: Path, name: str, leave_out: set[str]) -> dict[str, list[Labelled]]:
    """The sentences of each training abstract that is in no dev or test file."""
    types, abstracts = CORPORA[name], {}
    for row in read_rows(corpora / name / "train.jsonl.gz"):
        if row["id"] in leave_out or row.get("also_in"):
            continue
        row["entities"] = [each | {"type": types[each["type"]]} for each in row["entities"] if each["type"] in types]
        abstracts[row["id"]] = list(sentences_of(row))
    return abstracts


def with_inner_names(sentence: Labelled, names: dict[Name, str]) -> Labelled:
    """Adds the longest known name within each entity: [[adenosine deaminase] deficiency]."""
    spans = set(sentence.spans)
    for outer in sentence.spans:
        inner = [
            Span(start, end, names[sentence.tokens[start:end]])
            for start in range(outer.start, outer.end)
            for end in range(start + 1, outer.end + (start > outer.start))
            if names.get(sentence.tokens[start:end]) in _INNER_TYPES.get(outer.type, ())
        ]
        if inner:
            spans.add(max(inner, key=lambda span: span.end - span.start))
    return Labelled(sentence.tokens, tuple(sorted(spans)))


class NameSwapper:
    """Draws a name by the square root of its count, so that common names come often and rare ones still come."""

    def __init__(self, names: dict[Name, str], counts: Counter[Name], chance: random.Random) -> None:
        self.chance = chance
        self.names = {kind: [name for name in counts if names[name] == kind] for kind in set(names.values())}
        self.weights = {kind: list(accumulate(counts[n] ** 0.5 for n in each)) for kind, each in self.names.items()}

    def swap(self, sentence: Labelled) -> Labelled:
        for old in sorted(sentence.spans, reverse=True):
            overlaps = sum(other.start < old.end and old.start < other.end for other in sentence.spans) > 1
            # Most of BioRED's species are "patients" and "mice", in whose place a Latin name reads badly.
            share = 0.1 if old.type == "species" else _SWAPPED
            if overlaps or not self.names.get(old.type) or self.chance.random() >= share:
                continue
            name = self.chance.choices(self.names[old.type], cum_weights=self.weights[old.type])[0]
            if old.start == 0:
                name = (name[0][0].upper() + name[0][1:], *name[1:])
            sentence = with_name(sentence, old, Labelled(name, (Span(0, len(name), old.type),)))
        return sentence


def varied(sentences: Iterable[Labelled], swapper: NameSwapper, names: dict[Name, str]) -> Iterator[Labelled]:
    for sentence in sentences:
        copy, draw = with_inner_names(swapper.swap(sentence), names), swapper.chance.random()
        if draw < _IN_CAPITALS:
            yield in_capitals(copy)
        elif draw < _IN_CAPITALS + _IN_TITLE_CASE:
            yield in_title_case(copy)
        elif copy.spans:
            yield copy


def with_rare_names(abstracts: Iterable[Row], names: dict[Name, str]) -> list[Labelled]:
    """The sentences that bring a known name, or what looks like a variant, which is still rare among those chosen."""

    def names_in(sentence: Labelled) -> list[Name]:
        tokens = sentence.tokens
        known = [tokens[at : at + n] for at in range(len(tokens)) for n in (1, 2, 3) if tokens[at : at + n] in names]
        return known + [(token,) for token in tokens if _VARIANT.fullmatch(token)]

    sentences = (sentence for row in abstracts for sentence in sentences_of(row | {"entities": []}))
    return with_rare_keys(sentences, names_in, _SEEN_ENOUGH)


def write_start(model: Path, out: Path) -> None:
    """A copy of a model that keeps its encoder and lists no decoders."""
    shutil.copytree(model, out, dirs_exist_ok=True)
    settings = json.loads((model / "headtail.json").read_text())
    del settings["default_decoder"]
    (out / "headtail.json").write_text(json.dumps(settings | {"decoders": [], "merges": []}))


def _write(path: Path, sentences: Iterable[Labelled]) -> None:
    write_rows(path, (sentence.row(str(index)) for index, sentence in enumerate(sentences)))


def prepare(corpora: Path, vocabularies: Path, out: Path) -> None:
    held_out = held_out_ids(corpora)
    names = read_names(vocabularies)
    recent = [row for row in read_rows(corpora / "raw/pubmed-2021.jsonl.gz") if row["id"] not in held_out]
    swapper = NameSwapper(names, count_abstracts(names, (row["text"] for row in recent)), random.Random(1))

    biored = read_abstracts(corpora, "biored", held_out)
    sentences = [sentence for abstract in biored.values() for sentence in abstract]
    _write(out / "biored.jsonl.gz", (with_inner_names(sentence, names) for sentence in sentences))
    _write(out / "biored-varied.jsonl.gz", varied(sentences * _ROUNDS, swapper, names))
    unlabelled = with_rare_names(recent, names)[:_RECENT_SENTENCES]
    for name in list(CORPORA)[1:]:
        # Where BioRED has the abstract too, its labels are the ones to learn.
        abstracts = read_abstracts(corpora, name, held_out | set(biored))
        _write(out / f"{name}.jsonl.gz", (s for each in abstracts.values() for s in instructive(each) if s.spans))
        unlabelled += (Labelled(sentence.tokens) for each in abstracts.values() for sentence in instructive(each))
    # The teacher is wrong about those. They are taught from what prepare_viruses writes.
    known_viruses = viruses.read_viruses(vocabularies)
    _write(out / "unlabelled.jsonl.gz", (s for s in dict.fromkeys(unlabelled) if not viruses.topics(s, known_viruses)))


def prepare_viruses(corpora: Path, vocabularies: Path, program: Path, model: str, out: Path) -> None:
    known = viruses.read_viruses(vocabularies)
    rows = read_rows(corpora / "raw/pubmed-2021.jsonl.gz")
    sentences = viruses.chosen((s for row in rows for s in sentences_of(row | {"entities": []})), known)
    _write(out / "viruses.jsonl.gz", (viruses.corrected(s, known) for s in tag_sentences(program, model, sentences)))
