"""F1 and speed for each decoder and precision of a model."""

import hashlib
import json
import subprocess
from collections.abc import Iterator
from itertools import product
from statistics import median

from .contenders import Tag
from .job import CACHE, CORES, PROGRAM, ROOT, Figures, Job, say

_ROUNDS = 3


def _options(precision: str, decoder: str) -> tuple[str, ...]:
    return "--decoder", decoder, "--precision", precision


def _f1(job: Job, options: tuple[str, ...], isa: str) -> float:
    """Results do not depend on timing, so a score is kept for as long as the model, corpus and code stay the same."""
    sources = sorted(path for folder in ("kernels/cpu", "engine") for path in (ROOT / folder).rglob("*.[ch]"))
    key = hashlib.sha256(repr((options, isa)).encode())
    for path in (*sorted(path for path in job.folder.iterdir() if path.is_file()), job.gold, *sources):
        key.update(path.read_bytes())
    kept = CACHE / f"eval-{key.hexdigest()[:16]}.json"
    if not kept.exists():
        command = [str(PROGRAM), "eval", "--json", "-m", str(job.folder), "--device", "cpu", *options, str(job.gold)]
        kept.write_bytes(subprocess.check_output(command))
    return float(json.loads(kept.read_text())["f1"])


def measure(job: Job, machine: Figures, precisions: list[str]) -> Iterator[Figures]:
    settings = json.loads((job.folder / "headtail.json").read_text())
    kinds = sorted({decoder["kind"] for decoder in settings["decoders"]}, reverse=True)
    sample = list(range(0, len(job.records), round(len(job.records) / (96 if job.is_base else 600) / job.effort) or 1))
    length = job.mean_characters(sample) / job.mean_characters(range(len(job.records)))
    decoders = [*kinds, "both"] if len(kinds) == 2 else kinds
    rates: dict[tuple[str, str], list[float]] = {case: [] for case in product(precisions, decoders)}
    for turn in range(_ROUNDS):
        say(f"{job.name}: each decoder and precision, round {turn + 1} of {_ROUNDS}")
        for case, found in rates.items():
            with Tag(job, CORES, *_options(*case)) as tag:
                found.append(len(sample) / tag.seconds(sample) * length)
    # A corpus is silent on the types that it does not mark, so finding those is no mistake.
    marked = "--types", ",".join(job.gold_types)
    for (precision, decoder), found in rates.items():
        say(f"{job.name}: scoring {decoder} in {precision}")
        point = {"decoder": decoder, "precision": precision, "default": decoder == settings["default_decoder"]}
        f1 = _f1(job, _options(precision, decoder) + marked, machine["isa"])
        yield point | {"rate": median(found), "f1": f1, "corpus": job.gold.parent.name}
