"""Scores ids on gold mentions, and abbreviations. No model runs, so this takes about a minute.

python bench/link/accuracy.py SHARED WORK [--split test]
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

from vocabularies import PROGRAM, build_biomedical_index, read_json_lines

PLACES = ["cities15000.txt.gz", "admin1CodesASCII.txt.gz", "countryInfo.txt.gz"]
CORPORA = {
    "dev": {"mesh": "bc5cdr/dev", "genes": "biored/dev", "places": "lgl/dev"},
    "test": {"mesh": "bc5cdr/test", "genes": "gnormplus/test", "places": "geowebnews/test"},
}


def evaluate(documents: list[dict[str, Any]], model: str, dictionaries: list[Path]) -> Any:
    command = [str(PROGRAM), "eval", "-", "--gold-mentions", "--json", "-m", model]
    command += ["--set", f"link.dictionaries={json.dumps(list(map(str, dictionaries)))}"]
    lines = "".join(json.dumps(document) + "\n" for document in documents)
    return json.loads(subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True).stdout)


def with_current_ids(documents: list[dict[str, Any]], table: Path) -> list[dict[str, Any]]:
    current = {old: new for old, new, _ in (line.split("\t") for line in table.read_text().splitlines())}
    for document in documents:
        for entity in document["entities"]:
            entity["ids"] = [current.get(one, one) for one in entity.get("ids", [])]
    return documents


def show(name: str, row: dict[str, float]) -> None:
    print(f"{name:34} {row['recall']:7.1f} {row['precision']:10.1f} {row['f1']:6.1f} {row['gold']:6}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder with data/ and vocabularies/")
    parser.add_argument("work", type=Path, help="a folder for the index")
    parser.add_argument("--split", choices=CORPORA, default="dev")
    parser.add_argument("--model", default="pubmed", help="whose learnt aliases count")
    arguments = parser.parse_args()
    vocabularies, corpora = arguments.shared / "vocabularies", CORPORA[arguments.split]
    index = arguments.work / "biomedical.index"
    if not index.exists():
        build_biomedical_index(vocabularies, index)

    def read(corpus: str) -> list[dict[str, Any]]:
        return list(read_json_lines(arguments.shared / "data" / f"{corpus}.jsonl.gz"))

    print(f"{'':34} {'recall':>7} {'precision':>10} {'F1':>6} {'gold':>6}")
    documents = with_current_ids(read(corpora["mesh"]), vocabularies / "mesh-retired.tsv")
    ids = evaluate(documents, arguments.model, [index])["ids"]
    show(f"{corpora['mesh']}, diseases", ids["disease"])
    show(f"{corpora['mesh']}, chemicals", ids["chemical"])
    show(f"{corpora['genes']}, genes", evaluate(read(corpora["genes"]), arguments.model, [index])["ids"]["gene"])
    places = [vocabularies / name for name in PLACES]
    show(f"{corpora['places']}, places", evaluate(read(corpora["places"]), "news", places)["ids"]["LOC"])

    # Ab3P has one split. The rules were developed on its first, third, fifth ... documents.
    abstracts = read("ab3p/dev")
    parts = {"development half": abstracts[::2]}
    if arguments.split == "test":
        parts = {"held-out half": abstracts[1::2], "whole": abstracts}
    for name, part in parts.items():
        show(f"ab3p, {name}", evaluate(part, "news", [])["abbreviations"]["pairs"])


if __name__ == "__main__":
    main()
