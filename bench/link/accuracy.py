"""Scores ids on gold mentions, and abbreviations. No model runs without --found, so that takes about a minute.

python bench/link/accuracy.py SHARED WORK [--split test] [--found]
"""

import argparse
import gzip
import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from vocabularies import PROGRAM, build_biomedical_index, read_json_lines

ROOT = Path(__file__).resolve().parents[2]
OTHER_SPECIES = ["10090", "10116", "7227", "559292"]
PLACES = ["cities15000.txt.gz", "admin1CodesASCII.txt.gz", "countryInfo.txt.gz"]
CORPORA = {
    "dev": {"mesh": "bc5cdr/dev", "genes": "biored/dev", "places": "lgl/dev"},
    "test": {"mesh": "bc5cdr/test", "genes": "gnormplus/test", "places": "geowebnews/test"},
}


def evaluate(documents: list[dict[str, Any]], model: str, dictionaries: list[Path], found: bool = False) -> Any:
    command = [str(PROGRAM), "eval", "-", "--outermost" if found else "--gold-mentions", "--json", "-m", model]
    command += ["--set", f"link.dictionaries={json.dumps(list(map(str, dictionaries)))}"]
    lines = "".join(json.dumps(document) + "\n" for document in documents)
    return json.loads(subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True).stdout)


def with_current_ids(documents: list[dict[str, Any]], table: Path) -> list[dict[str, Any]]:
    current = {old: new for old, new, _ in (line.split("\t") for line in table.read_text().splitlines())}
    for document in documents:
        for entity in document["entities"]:
            entity["ids"] = [current.get(one, one) for one in entity.get("ids", [])]
    return documents


def without_dev_aliases(model: str, data: Path, work: Path) -> str:
    """A copy of a shipped model, whose own aliases have seen the dev splits."""
    folder = work / model
    shutil.copytree(ROOT / "models" / model, folder, dirs_exist_ok=True)
    with (folder / "aliases.csv").open("w", encoding="utf-8") as out:
        subprocess.run([sys.executable, ROOT / "training/recipes/learn_aliases.py", data], stdout=out, check=True)
    return str(folder)


def score_species(documents: list[dict[str, Any]], human_genes: Path, model: str, work: Path) -> str:
    """Whether genes are rightly taken for human or not. The dictionary has a copy of each in four other species."""
    with gzip.open(human_genes, "rt", encoding="utf-8") as lines:
        header, *rows = (line.split("\t") for line in lines)
    human = {f"NCBIGene:{row[1]}" for row in rows}
    rows = [row for row in rows if row[9] == "protein-coding"]
    rows += [[taxon, f"{taxon}{row[1]:0>9}", row[2].capitalize(), *row[3:]] for row in rows for taxon in OTHER_SPECIES]
    (work / "species.tsv").write_text("".join(map("\t".join, [header, *rows])), encoding="utf-8")
    command = [str(PROGRAM), "tag", "-m", model, "--set", f"link.dictionaries={work / 'species.tsv'}"]
    lines_in = "".join(json.dumps({"text": document["text"]}) + "\n" for document in documents)
    output = subprocess.run(command, input=lines_in, stdout=subprocess.PIPE, text=True, check=True).stdout
    outcomes = []
    for document, line in zip(documents, output.splitlines(), strict=True):
        found = {
            (one["start"], one["end"]): one["ids"] for one in json.loads(line)["entities"] if one["type"] == "gene"
        }
        for label in document["entities"]:
            ids, gold = found.get((label["start"], label["end"]), []), label.get("ids", [])
            if label["type"] == "gene" and len(ids) == len(gold) == 1:
                outcomes.append((gold[0] in human, ids[0] in human))
    right, humans = sum(gold == given for gold, given in outcomes), sum(gold for gold, _ in outcomes)
    return f"{right / len(outcomes):.1%} of {len(outcomes)} genes are right, and {humans / len(outcomes):.1%} are human"


def show(name: str, row: dict[str, float]) -> None:
    print(f"{name:44} {row['recall']:7.1f} {row['precision']:10.1f} {row['f1']:6.1f} {row['gold']:6}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder with data/ and vocabularies/")
    parser.add_argument("work", type=Path, help="a folder for the index")
    parser.add_argument("--split", choices=CORPORA, default="dev")
    parser.add_argument("--found", action="store_true", help="run the models, and score the mentions that they find")
    parser.add_argument("--model", default="biomed-small", help="the shipped model for abstracts")
    parser.add_argument("--news-model", default="news")
    arguments = parser.parse_args()
    data, vocabularies = arguments.shared / "data", arguments.shared / "vocabularies"
    index, corpora, model = arguments.work / "biomedical.index", CORPORA[arguments.split], arguments.model
    if not index.exists():
        build_biomedical_index(vocabularies, index)
    if arguments.split == "dev":
        model = without_dev_aliases(model, data, arguments.work)

    def read(corpus: str) -> list[dict[str, Any]]:
        return list(read_json_lines(data / f"{corpus}.jsonl.gz"))

    def score(corpus: str, types: list[str], model: str, dictionaries: list[Path]) -> None:
        documents = with_current_ids(read(corpus), vocabularies / "mesh-retired.tsv")
        scores = evaluate(documents, model, dictionaries, arguments.found)
        for kind in types:
            if arguments.found:
                show(f"{corpus}, {kind}, of those found", scores["ids_of_found"][kind])
            show(f"{corpus}, {kind}", scores["ids"][kind])

    print(f"{'':44} {'recall':>7} {'precision':>10} {'F1':>6} {'gold':>6}")
    score(corpora["mesh"], ["disease", "chemical"], model, [index])
    score(corpora["genes"], ["gene"], model, [index])
    if arguments.found:
        corpus, human_genes = f"biored/{arguments.split}", vocabularies / "Homo_sapiens.gene_info.gz"
        print(f"{corpus}, human or not: {score_species(read(corpus), human_genes, model, arguments.work)}")
    score(corpora["places"], ["LOC"], arguments.news_model, [vocabularies / name for name in PLACES])

    # Ab3P has one split. The rules were developed on its first, third, fifth ... documents.
    abstracts = read("ab3p/dev")
    parts = {"development half": abstracts[::2]}
    if arguments.split == "test":
        parts = {"held-out half": abstracts[1::2], "whole": abstracts}
    for name, part in parts.items():
        show(f"ab3p, {name}", evaluate(part, model, [])["abbreviations"]["pairs"])


if __name__ == "__main__":
    main()
