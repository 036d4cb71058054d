"""Measures headtail and its peers in turns, and writes the tables and plots of docs/performance.md."""

import argparse
import json
import os
import re
import subprocess
from importlib.metadata import version
from pathlib import Path

from . import accuracy, encoders, report, streams
from .job import CORES, PROGRAM, ROOT, Figures, Job, say

STAGES = ("encoders", "kafka", "accuracy")
COMPARED = ("genia-small", "genia")
# Each model, and the corpus whose test split scores it.
PLOTTED = {"genia-small": "genia", "genia": "genia", "pubmed": "genia", "germeval": "germeval2014"}


def describe_machine() -> Figures:
    about = Path("/proc/cpuinfo").read_text()
    fields = dict(re.findall(r"^(model name|cpu family|CPU part)\s*: (.*)$", about, re.MULTILINE))
    versions = subprocess.run([PROGRAM, "--version"], capture_output=True, text=True, check=True).stdout
    isa = os.environ.get("HT_CPU_ISA") or re.findall(r"cpu \(([\w-]+)", versions)[0]
    return {
        "cpu": f"{fields['model name']}, family {fields['cpu family']}" if "model name" in fields else str(fields),
        "cores": len(CORES),
        "isa": isa,
        "bf16": isa in ("amx", "avx512-vnni") and "avx512_bf16" in about,
        "versions": {name: version(name) for name in ("onnxruntime", "openvino", "ctranslate2", "torch")},
    }


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder with genia/test.jsonl.gz, and any other test splits")
    parser.add_argument("--models", type=Path, default=ROOT / "models", help="the folder of model folders")
    parser.add_argument("--only", nargs="+", default=list(PLOTTED), metavar="MODEL", help="just these models")
    parser.add_argument("--stages", nargs="*", choices=STAGES, help="just these; other figures in OUT are kept")
    parser.add_argument("--precisions", nargs="+", default=["int8", "bf16", "fp32"], help="for the accuracy stage")
    parser.add_argument("--effort", type=float, default=1, help="scales every sample: 0.1 is a rehearsal")
    parser.add_argument("--out", type=Path, default=ROOT / "docs", help="where performance.md and its files go")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    stages = STAGES if arguments.stages is None else arguments.stages
    jobs = [
        Job(arguments.models / name, gold, arguments.effort)
        for name in arguments.only
        if (gold := arguments.corpora / PLOTTED.get(name, "genia") / "test.jsonl.gz").exists()
    ]
    if not jobs:
        raise SystemExit(f"{arguments.corpora} has no genia/test.jsonl.gz")
    path = arguments.out / "performance" / "figures.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    figures = json.loads(path.read_text()) if path.exists() and arguments.stages is not None else {}
    machine = describe_machine()
    if stages and figures.get("machine") != machine:
        figures = {"machine": machine}

    def keep(stage: str, job: Job, found: object) -> None:
        figures.setdefault(stage, {})[job.name] = found
        path.write_text(json.dumps(report.rounded(figures)) + "\n")

    for job in jobs:
        if "encoders" in stages and job.name in COMPARED:
            keep("encoders", job, encoders.measure(job))
    if "kafka" in stages:
        keep("kafka", jobs[0], streams.measure(jobs[0]))
    for job in jobs if "accuracy" in stages else []:
        precisions = [precision for precision in arguments.precisions if precision != "bf16" or machine["bf16"]]
        points = []
        for point in accuracy.measure(job, machine, precisions):
            points.append(point)
            keep("accuracy", job, points)
    print(report.write(figures, arguments.out))
    say(f"wrote {arguments.out / 'performance.md'}")


if __name__ == "__main__":
    main()
