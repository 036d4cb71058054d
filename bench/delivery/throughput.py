"""Kafka to Kafka on a real broker, Avro both ways: at least once and exactly once, in turns.

    PYTHONPATH=tests python bench/delivery/throughput.py CORPUS_JSONL_GZ [--idle-device]

With --idle-device the model is replaced by bench/host's back end, which does nothing, so that what is measured is the
host's share of the work. That needs a build with -DHEADTAIL_BENCH=ON.
"""

import argparse
import itertools
import os
import statistics
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stream.kit import peak_memory, single_object
from support.kafka import Broker, Workers
from support.program import BUILD, read_corpus

MODES = ("at-least-once", "exactly-once")
RESULTS = 'headtail_records_total{outcome="result"}'


@dataclass
class Run:
    per_second: float  # From the first record read to the last result delivered, or committed in a transaction.
    per_cpu_second: float  # Of the whole process, its start included.
    entities: float
    peak_megabytes: float
    threads: Counter[str]


def thread_seconds(pid: int) -> Counter[str]:
    seconds: Counter[str] = Counter()
    for task in Path(f"/proc/{pid}/task").iterdir():
        name, _, rest = (task / "stat").read_text().partition("(")[2].rpartition(")")
        seconds["librdkafka" if name.startswith("rdk:") else name] += sum(map(int, rest.split()[11:13]))
    return seconds


def measure(workers: Any, source: str, count: int, settings: dict[str, object]) -> Run:
    sink = workers.broker.topic("out", len(workers.broker.partitions(source)))
    workers.broker.create(sink + ".dlq")
    worker = workers.start(source, sink, settings)

    def moment_when(name: str, least: int) -> float:
        while worker.metrics().get(name, 0) < least:
            assert worker.process.poll() is None, worker.log
            time.sleep(0.02)
        return time.monotonic()

    started = moment_when("headtail_records_read_total", 1)
    seconds = moment_when(RESULTS, count) - started
    metrics, threads = worker.metrics(), thread_seconds(worker.process.pid)
    peak = peak_memory(worker)
    worker.stop()
    entities = sum(value for name, value in metrics.items() if name.startswith("headtail_entities_total"))
    cpu = metrics["process_cpu_seconds_total"]
    return Run(count / seconds, count / cpu, entities / count, peak / 1e6, threads)


def report(runs: dict[str, list[Run]]) -> None:
    print("| delivery | sentences a second (each run) | a CPU-second | entities a sentence | peak MB | CPU by thread |")
    print("|---|---|---|---|---|---|")
    medians = []
    for mode, found in runs.items():
        medians.append(statistics.median(run.per_second for run in found))
        each = " ".join(f"{run.per_second:.0f}" for run in found)
        per_cpu = statistics.median(run.per_cpu_second for run in found)
        threads: Counter[str] = sum((run.threads for run in found), Counter())
        shares = ", ".join(f"{name} {ticks / threads.total():.0%}" for name, ticks in threads.most_common(4))
        peak = max(run.peak_megabytes for run in found)
        print(
            f"| {mode} | {medians[-1]:.0f} ({each}) | {per_cpu:.0f} | {found[0].entities:.1f} | {peak:.0f} | {shares} |"
        )
    print(f"\nExactly once keeps {medians[1] / medians[0]:.0%} of the throughput, on {os.cpu_count()} cores.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="its sentences are sent as tokens, over and over")
    parser.add_argument("--idle-device", action="store_true")
    parser.add_argument("--model", default="genia-small")
    parser.add_argument("--records", type=int, help="by default 15,000, or 500,000 on the idle device")
    parser.add_argument("--partitions", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    count = options.records or (500_000 if options.idle_device else 15_000)
    settings: dict[str, object] = {"model.name": options.model, "model.threads": 0, "model.cache": 0}
    if options.idle_device:
        settings |= {"model.module": BUILD / "bench" / "libidle_device.so", "model.device": "cpu"}
        settings |= {"model.decoder": "htlinker"}
    values = [
        single_object("sentence", {"id": str(number), "tokens": sentence["tokens"], "text": None})
        for number, sentence in enumerate(read_corpus(options.corpus))
    ]
    with tempfile.TemporaryDirectory() as folder, Broker(folder) as broker, Workers(broker, folder) as workers:
        source = broker.topic("in", options.partitions)
        numbered = zip(range(count), itertools.cycle(values))
        broker.produce(source, ({"key": str(number), "value": value} for number, value in numbered))
        runs: dict[str, list[Run]] = {mode: [] for mode in MODES}
        # The first round only warms the broker up.
        for turn, mode in itertools.product(range(1 + options.rounds), MODES):
            run = measure(workers, source, count, settings | {"kafka.delivery": mode})
            runs[mode] += [run] if turn else []
    report(runs)


if __name__ == "__main__":
    main()
