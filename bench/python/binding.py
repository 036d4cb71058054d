"""The throughput of the binding's `tag_all` as a share of `headtail tag`'s, on the same sentences and with no cache.

    pip install ./python && python bench/python/binding.py CORPORA/genia/dev.jsonl.gz

The two take turns, and the figure is the median of the rounds' ratios. Loading the model is left out of both. On a busy
machine, go by CPU time.
"""

import argparse
import gzip
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import headtail

PROGRAM = Path(__file__).resolve().parents[2] / "build" / "headtail"


def seconds_of(work: Callable[[], object]) -> tuple[float, float]:
    """By the clock, and of the CPU with that of child processes."""
    clock, cpu = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - clock, sum(os.times()[:4]) - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="gzipped JSON lines with `tokens`")
    parser.add_argument("--model", default="genia-small")
    parser.add_argument(
        "--threads", type=int, default=0, help="by default all cores, so that Python has none to itself"
    )
    parser.add_argument("--sentences", type=int, default=1500)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    with gzip.open(options.corpus, "rt") as lines:
        texts = [" ".join(json.loads(line)["tokens"]) for line in lines][: options.sentences]
    records = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    command = [str(PROGRAM), "tag", "-m", options.model, f"--threads={options.threads}", "--set=model.cache=0"]
    tagger = headtail.Tagger(options.model, threads=options.threads, cache=0)

    def program(lines: str) -> None:
        subprocess.run(command, input=lines, text=True, stdout=subprocess.DEVNULL, check=True)

    ratios: dict[str, list[float]] = {"the clock": [], "CPU time": []}
    for _ in range(options.rounds):
        loading = seconds_of(lambda: program('{"text": "One."}\n'))
        whole = seconds_of(lambda: program(records))
        binding = seconds_of(lambda: sum(len(result.entities) for result in tagger.tag_all(texts)))
        for index, values in enumerate(ratios.values()):
            values.append((whole[index] - loading[index]) / binding[index])
    for name, values in ratios.items():
        print(f"by {name}: {statistics.median(values):.1%} ({min(values):.1%} to {max(values):.1%})")


if __name__ == "__main__":
    main()
