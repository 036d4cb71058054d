"""What one run measures: a model, its sentences, and the cores that every contender gets."""

import gzip
import hashlib
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build" / "headtail"
CACHE = ROOT / "build" / "bench-cache"
CORES = sorted(os.sched_getaffinity(0))

Figures = dict[str, Any]
_RUN = 32  # The largest batch that a peer is offered.
_STARTED = time.monotonic()


def say(text: str) -> None:
    print(f"[{time.monotonic() - _STARTED:4.0f} s] {text}", file=sys.stderr, flush=True)


def pinned(cores: list[int], *command: object) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, cores)), *map(str, command)]


def module(name: str, *arguments: object) -> list[str]:
    return [sys.executable, "-m", f"compare.{name}", *map(str, arguments)]


def read_records(path: Path) -> list[Figures]:
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def json_lines(records: list[Figures], indices: list[int]) -> bytes:
    return "".join(json.dumps(records[index]) + "\n" for index in indices).encode()


@dataclass
class Job:
    folder: Path
    gold: Path
    effort: float  # 1 for figures to publish, less for a rehearsal.

    @cached_property
    def config(self) -> Figures:
        return dict(json.loads((self.folder / "config.json").read_text()))

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def is_base(self) -> bool:
        return bool(self.config["hidden_size"] >= 768)

    @property
    def operations_per_piece(self) -> int:
        """In the encoder's weight matrices alone."""
        hidden, inner = self.config["hidden_size"], self.config["intermediate_size"]
        return int(2 * self.config["num_hidden_layers"] * hidden * (4 * hidden + 2 * inner))

    @cached_property
    def records(self) -> list[Figures]:
        return [{"id": str(index), "tokens": each["tokens"]} for index, each in enumerate(read_records(self.gold))]

    @cached_property
    def cache(self) -> Path:
        """Speed depends on the encoder's sizes and vocabulary, not on its weights, so only those name the cache."""
        parts = (self.folder / "config.json", self.folder / "vocab.txt", self.gold)
        path = CACHE / hashlib.sha256(b"".join(part.read_bytes() for part in parts)).hexdigest()[:12]
        path.mkdir(parents=True, exist_ok=True)
        return path

    @cached_property
    def pieces(self) -> list[list[int]]:
        if not (self.cache / "likeness.json").exists():
            say(f"{self.name}: converting the encoder for the peers")
            (self.cache / "records.json").write_text(json.dumps(self.records))
            with (self.cache / "convert.log").open("w") as log:
                subprocess.run(module("convert", self.folder, self.cache), stdout=log, stderr=log, check=True)
        return list(json.loads((self.cache / "pieces.json").read_text()))

    def sample(self, about: float) -> list[int]:
        """Evenly spaced runs of the corpus, longest first: a peer's batches have no more padding than on all of it."""
        order = sorted(range(len(self.pieces)), key=lambda index: -len(self.pieces[index]))
        runs = [order[start : start + _RUN] for start in range(0, len(order), _RUN)]
        count = min(len(runs), max(1, round(about * self.effort / _RUN)))
        return [index for place in range(count) for index in runs[(2 * place + 1) * len(runs) // (2 * count)]]

    def rate(self, sample: list[int], seconds: float) -> float:
        """In sentences of the corpus's mean length."""
        return sum(len(self.pieces[index]) for index in sample) / self.mean_pieces / seconds

    @cached_property
    def mean_pieces(self) -> float:
        return sum(map(len, self.pieces)) / len(self.pieces)
