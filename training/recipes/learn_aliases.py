"""Writes a model's aliases.csv: each mention of the training corpora, with the ids that it most often has.

python training/recipes/learn_aliases.py DATA --with-dev > models/biomed-small/aliases.csv
"""

import argparse
import csv
import gzip
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Those whose licences let a model ship.
CORPORA = ["bc5cdr", "ncbi-disease", "biored", "gnormplus", "nlm-gene", "tmvar3", "linnaeus"]
# Their dev splits may be added once the rules of linking are fixed. Models are chosen on that of BioRED.
DEV_CORPORA = ["bc5cdr", "ncbi-disease"]
VOCABULARIES = {
    "disease": "MESH:",
    "chemical": "MESH:",
    "gene": "NCBIGene:",
    "species": "NCBITaxon:",
    "cell_line": "Cellosaurus:",
}


def read(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def training_documents(data: Path, with_dev: bool) -> Iterator[dict[str, Any]]:
    """The corpora share documents, so one that any of them holds out is left out of all."""
    used = [data / corpus / "train.jsonl.gz" for corpus in CORPORA]
    if with_dev:
        used += [data / corpus / "dev.jsonl.gz" for corpus in DEV_CORPORA]
    held_out = {
        document["id"]
        for corpus in CORPORA
        for path in data.glob(f"{corpus}/*.jsonl.gz")
        if path not in used
        for document in read(path)
    }
    for path in used:
        for document in read(path):
            if document["id"] not in held_out and not document.get("also_in"):
                yield document


def learn(documents: Iterator[dict[str, Any]], types: list[str]) -> list[tuple[str, str, str]]:
    spellings: dict[tuple[str, str], str] = {}
    votes: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for document in documents:
        seen = set()
        for entity in document["entities"]:
            kind, ids = entity["type"], entity.get("ids", [])
            if kind not in types or not ids or not all(one.startswith(VOCABULARIES[kind]) for one in ids):
                continue
            name = " ".join(document["text"][entity["start"] : entity["end"]].split())
            key = (kind, re.sub(r"\W", "", name.lower()))
            # headtail splits a list of genes by rule, which is more exact than the corpora are.
            if key[1] and (kind != "gene" or len(ids) == 1):
                spellings.setdefault(key, name)
                seen.add((key, "|".join(sorted(set(ids)))))
        for key, joined in sorted(seen):
            votes[key][joined] += 1
    rows = []
    for key, counts in votes.items():
        best, most = counts.most_common(1)[0]
        if len(key[1]) == 1 and most == 1:
            continue
        # A gene's name has an id in each species, and a user's dictionary may hold any of them.
        kept = [joined for joined, count in counts.items() if 2 * count > most] if key[0] == "gene" else [best]
        rows += [(joined, spellings[key], key[0]) for joined in kept]
    return sorted(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of the corpora")
    parser.add_argument("--types", default=",".join(VOCABULARIES), help="those that the model finds")
    parser.add_argument("--with-dev", action="store_true", help=f"learn from the dev splits of {DEV_CORPORA} too")
    arguments = parser.parse_args()
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["id", "name", "type"])
    writer.writerows(learn(training_documents(arguments.data, arguments.with_dev), arguments.types.split(",")))


if __name__ == "__main__":
    main()
