"""The whole job on whole documents, in CPU time on one core: each model beside spaCy and transformers' pipeline."""

import sys
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from .contenders import Pipeline, Tag
from .job import CORES, Figures, read_records, say

SPACY, TRANSFORMERS = "en_core_web_trf", "dslim/bert-base-NER"
_ROUNDS = 3


class Kind(NamedTuple):
    file: str
    sample_size: int
    models: tuple[str, ...]


KINDS = {
    "articles": Kind(
        "raw/wikinews-2019-2020.jsonl.gz", 5, ("news-small", "news", "news-multilingual", "news@e67bf7a6")
    ),
    "abstracts": Kind("raw/pubmed-2021.jsonl.gz", 8, ("biomed-small", "genia-small", "biomed", "genia")),
}


def _sample(path: Path, count: int) -> list[Figures]:
    """Evenly spaced by length, so that a few stand for the whole file."""
    texts = sorted((record["text"] for record in read_records(path)), key=len)
    return [{"id": str(place), "text": texts[(2 * place + 1) * len(texts) // (2 * count)]} for place in range(count)]


def _measure_kind(records: list[Figures], folders: list[Path], peers: dict[str, Pipeline], rounds: int) -> Figures:
    texts = [record["text"] for record in records]
    seconds = defaultdict(list)
    with ExitStack() as stack:
        tags = {folder.name: stack.enter_context(Tag(folder, records, CORES[:1])) for folder in folders}
        for _ in range(rounds):
            for name, tag in tags.items():
                seconds[name].append(tag.cpu_seconds() / len(texts))
            for name, peer in peers.items():
                seconds[name].append(peer.cpu_seconds(texts) / len(texts))
    return {"seconds": dict(seconds), "count": len(texts), "words": len(" ".join(texts).split()) / len(texts)}


def measure(corpora: Path, folders: list[Path], spacy_python: str, effort: float) -> Figures:
    """For each kind of document, each contender's CPU seconds for one of them, in each round."""
    found = {}
    with ExitStack() as stack:
        pythons = {SPACY: spacy_python, TRANSFORMERS: sys.executable}
        peers = {name: stack.enter_context(Pipeline(name, python, CORES[:1])) for name, python in pythons.items()}
        for name, kind in KINDS.items():
            say(f"whole {name}")
            records = _sample(corpora / kind.file, max(1, round(kind.sample_size * effort)))
            ours = [folder for model in kind.models for folder in folders if folder.name == model]
            found[name] = _measure_kind(records, ours, peers, max(1, round(_ROUNDS * effort)))
    return found
