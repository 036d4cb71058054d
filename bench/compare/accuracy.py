"""F1 and speed for each decoder and precision of a model."""

import hashlib
import json
import subprocess
from collections.abc import Iterator
from itertools import product

from .contenders import Tag
from .job import CACHE, CORES, PROGRAM, ROOT, Figures, Job, say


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
    for precision, decoder in product(precisions, [*kinds, "both"] if len(kinds) == 2 else kinds):
        say(f"{job.name}: {decoder} in {precision}")
        options = "--decoder", decoder, "--precision", precision
        with Tag(job, CORES, *options) as tag:
            rate = len(sample) / tag.seconds(sample) * length
        point = {"decoder": decoder, "precision": precision, "default": decoder == settings["default_decoder"]}
        yield point | {"rate": rate, "f1": _f1(job, options, machine["isa"]), "corpus": job.gold.parent.name}
