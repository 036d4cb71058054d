"""Names from the publishers' vocabularies, weighted by how many recent abstracts use them."""

import csv
import gzip
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Name = tuple[str, ...]
WORD = re.compile(r"[^\W_]+|\S")

# MeSH's other branches under D hold proteins, materials and classes of action, which BioRED does not call chemicals.
_CHEMICAL_BRANCHES = ("D01", "D02", "D03", "D04", "D09", "D10")
# C22 and C23 hold "Disease Models", "Recurrence" and the like.
_VAGUE_BRANCHES = ("C22", "C23")
_LONGEST_NAME = 6


def words_of(text: str) -> Name:
    return tuple(WORD.findall(text))


def read_rows(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        yield from map(json.loads, file)


def _as_in_running_text(term: str) -> str:
    """MeSH writes "Breast Neoplasms", where an abstract has "breast neoplasms"."""
    return re.sub(r"\b[A-Z][a-z]+\b", lambda word: word[0].lower(), term)


def _mesh_type(trees: list[str]) -> str | None:
    specific = [tree for tree in trees if "." in tree and not tree.startswith(_VAGUE_BRANCHES)]
    if any(tree.startswith(("C", "F03")) for tree in specific):
        return "disease"
    if specific and all(tree.startswith(_CHEMICAL_BRANCHES) for tree in specific):
        return "chemical"
    return None


def _entries(folder: Path) -> Iterator[tuple[str, str]]:
    type_of_descriptor = {}
    for entry in read_rows(folder / "mesh-descriptors.jsonl.gz"):
        kind = type_of_descriptor[entry["id"]] = _mesh_type(entry.get("tree", []))
        for term in (entry["name"], *entry.get("synonyms", [])):
            if kind and "," not in term:
                yield kind, _as_in_running_text(term)
    for entry in read_rows(folder / "mesh-supplementary.jsonl.gz"):
        kinds = {type_of_descriptor.get(descriptor) for descriptor in entry.get("mapped_to", [])}
        if kinds == {"chemical"} and entry["name"].isalpha() and entry["name"].islower():
            yield "chemical", entry["name"]
    with gzip.open(folder / "hgnc-custom.tsv.gz", "rt", encoding="utf-8") as file:
        for gene in csv.DictReader(file, delimiter="\t"):
            if gene["Locus type"] == "gene with protein product":
                yield "gene", gene["Approved symbol"]
                yield "gene", gene["Approved name"]
    for entry in read_rows(folder / "ncbi-taxonomy.jsonl.gz"):
        if entry.get("rank") != "genus" and " " in entry["name"]:
            yield "species", entry["name"]
            yield from (("species", short) for short in entry.get("synonyms", []) if re.search("[A-Z]{3}", short))
    for entry in read_rows(folder / "cellosaurus.jsonl.gz"):
        if re.search("[A-Za-z]", entry["name"]) and re.search("[0-9]", entry["name"]):
            yield "cell_line", entry["name"]


def read_names(folder: Path) -> dict[Name, str]:
    """Each name's type. A name that is very short, or has two types, is left out."""
    types: dict[Name, set[str]] = {}
    for kind, text in _entries(folder):
        name = words_of(text)
        if len(text) >= 3 and len(name) <= _LONGEST_NAME:
            types.setdefault(name, set()).add(kind)
    return {name: kinds.pop() for name, kinds in types.items() if len(kinds) == 1}


def count_abstracts(names: dict[Name, str], abstracts: Iterable[str]) -> Counter[Name]:
    """In how many abstracts each name stands. A cell line counts only before "cell": many are also other codes."""
    first_words = {name[0] for name in names}
    counts: Counter[Name] = Counter()
    for abstract in abstracts:
        words, found = words_of(abstract), set()
        for start in (index for index, word in enumerate(words) if word in first_words):
            for end in range(start + 1, min(start + _LONGEST_NAME + 1, len(words))):
                kind = names.get(words[start:end])
                if kind and (kind != "cell_line" or words[end] in ("cell", "cells")):
                    found.add(words[start:end])
        counts.update(sorted(found))
    return counts
