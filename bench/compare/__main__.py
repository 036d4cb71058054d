"""Measures headtail and its peers in turns, and writes the tables and plots of docs/performance.md."""

import argparse
import json
import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from . import documents, encoders, report, streams
from .job import CORES, PROGRAM, ROOT, Figures, Job, say

STAGES = ("encoders", "documents", "kafka")
COMPARED = ("genia-small", "genia")


def describe_machine() -> Figures:
    about = Path("/proc/cpuinfo").read_text()
    fields = dict(re.findall(r"^(model name|cpu family|CPU part)\s*: (.*)$", about, re.MULTILINE))
    versions = subprocess.run([PROGRAM, "--version"], capture_output=True, text=True, check=True).stdout
    isa = os.environ.get("HT_CPU_ISA") or re.findall(r"cpu \(([\w-]+)", versions)[0]
    return {
        "cpu": f"{fields['model name']}, family {fields['cpu family']}" if "model name" in fields else str(fields),
        "cores": len(CORES),
        "isa": isa,
        "versions": {name: version(name) for name in ("onnxruntime", "openvino", "ctranslate2", "torch")},
    }


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder of corpora that bench/README.md describes")
    parser.add_argument("--models", type=Path, default=ROOT / "models", help="the folder of model folders")
    parser.add_argument("--only", nargs="+", metavar="MODEL", help="just these models")
    parser.add_argument("--stages", nargs="*", choices=STAGES, help="just these; other figures in OUT are kept")
    parser.add_argument("--spacy", default=sys.executable, metavar="PYTHON", help="one that has en_core_web_trf")
    parser.add_argument("--effort", type=float, default=1, help="scales every sample: 0.1 is a rehearsal")
    parser.add_argument("--out", type=Path, default=ROOT / "docs", help="where performance.md and its files go")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    stages = STAGES if arguments.stages is None else arguments.stages
    folders = [path for path in arguments.models.iterdir() if not arguments.only or path.name in arguments.only]
    gold = arguments.corpora / "genia" / "test.jsonl.gz"
    jobs = [Job(folder, gold, arguments.effort) for name in COMPARED for folder in folders if folder.name == name]
    machine = describe_machine()
    path = arguments.out / "performance" / f"{machine['isa']}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    figures = json.loads(path.read_text()) if path.exists() and arguments.stages is not None else {}
    if not figures or (stages and figures["machine"] != machine):
        figures = {"machine": machine}

    def keep(stage: str, found: Figures) -> None:
        figures.setdefault(stage, {}).update(found)
        path.write_text(json.dumps(report.rounded(figures)) + "\n")

    if "encoders" in stages:
        for job in jobs:
            keep("encoders", {job.name: encoders.measure(job)})
    if "documents" in stages:
        keep("documents", documents.measure(arguments.corpora, folders, arguments.spacy, arguments.effort))
    if "kafka" in stages and jobs:
        keep("kafka", {jobs[0].name: streams.measure(jobs[0])})
    print(report.write(figures, arguments.out))
    say(f"wrote {arguments.out / 'performance.md'}")


if __name__ == "__main__":
    main()
