"""What linking costs in CPU seconds, with MeSH, the human genes and a watch list of 100,000 names all loaded.

python bench/link/cost.py SHARED WORK [--model biomed-small]
"""

import argparse
import csv
import json
import random
import subprocess
from itertools import islice
from pathlib import Path
from typing import Any

from vocabularies import PROGRAM, build_biomedical_index, measure, read_json_lines

MODELS = Path(__file__).resolve().parents[2] / "models"
WATCHED_NAMES = 100_000
RUNS = 3


def write_watch_lists(vocabularies: Path, work: Path) -> tuple[Path, Path]:
    """Real names of diseases, species and cell lines, so that many occur in abstracts; and a tenth of them."""
    kinds = {"mondo": "disease", "ncbi-taxonomy": "species", "cellosaurus": "cell_line"}
    rows = [
        (entry["id"], entry["name"], kind)
        for name, kind in kinds.items()
        for entry in read_json_lines(vocabularies / f"{name}.jsonl.gz")
    ]
    rows = random.Random(1).sample(rows, WATCHED_NAMES)
    paths = work / "watch.csv", work / "watch-tenth.csv"
    for path, part in zip(paths, (rows, rows[::10]), strict=True):
        with path.open("w", encoding="utf-8", newline="") as out:
            csv.writer(out).writerows([("id", "name", "type"), *part])
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder with data/ and vocabularies/")
    parser.add_argument("work", type=Path, help="a folder for the index and the lists")
    parser.add_argument("--model", default="biomed-small", help="a shipped model that needs no base")
    parser.add_argument("--abstracts", type=int, default=100)
    arguments = parser.parse_args()
    vocabularies, index = arguments.shared / "vocabularies", arguments.work / "biomedical.index"

    usage = build_biomedical_index(vocabularies, index)
    print(f"building the index: {usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1000:.0f} MB at most")
    watch, tenth = write_watch_lists(vocabularies, arguments.work)
    watch_index = arguments.work / "watch.index"
    measure("dictionary", "build", watch, "-o", watch_index)
    abstracts = islice(read_json_lines(arguments.shared / "data/raw/pubmed-2021.jsonl.gz"), arguments.abstracts)
    texts = [" ".join(abstract["text"].split()) for abstract in abstracts]

    def run(names: Path, lines: list[str]) -> Any:
        command = [PROGRAM.with_name("link_cost"), MODELS / arguments.model, index, names]
        stdin = "".join(line + "\n" for line in lines)
        # Linking takes so little that one disturbance would show, so each figure is the least of several runs.
        runs = [json.loads(subprocess.check_output(command, input=stdin, text=True)) for _ in range(RUNS)]
        return {key: min(one[key] for one in runs) for key in runs[0]}

    usual = run(watch, texts)
    print(f"linking: {usual['linking']:.3f} s beside the model's {usual['tagging']:.2f} s, ", end="")
    print(f"or {usual['linking'] / usual['tagging']:.1%}, for {usual['entities']} entities")
    print(f"start: {usual['start']:.2f} s; {run(watch_index, [])['start']:.2f} s with the watch list as an index")

    tenths = [" ".join(texts[start::10]) for start in range(10)]
    short, long = run(watch, tenths), run(watch, [" ".join(tenths)])
    print(f"ten times the text in a record: {10 * long['linking'] / short['linking']:.1f} times as long to link")
    few = run(tenth, tenths)
    print(f"ten times the watched names: {short['linking'] / few['linking']:.1f} times as long to link, ", end="")
    print(f"{short['start'] / few['start']:.1f} times as long to start")


if __name__ == "__main__":
    main()
