"""Prepares the data of the shipped models, and measures them. Run it with training/ on PYTHONPATH."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from headtail_train.errors import InputError

from .biomed import prepare as biomed
from .common import abstracts
from .common.finish import finish_biomed, finish_news, finish_pubmed
from .common.labelled import read_rows
from .news import measure as measure_news
from .news import prepare as news
from .pubmed import measure as measure_pubmed

_START_SAMPLE = 240  # Sentences: about 6,000 pieces, twice the widest matrix's columns.


def _prepare_news(options: argparse.Namespace) -> None:
    from .news import teacher  # PyTorch is slow to load, and the other commands do without it.

    news.prepare(options.corpora, options.out, teacher.label)
    rows = list(read_rows(options.out / "train.jsonl.gz"))
    teacher.write_start(options.out / "start", rows[:: max(len(rows) // _START_SAMPLE, 1)])


def _prepare_pubmed(options: argparse.Namespace) -> None:
    abstracts.prepare(options.corpora, options.out)


def _prepare_biomed(options: argparse.Namespace) -> None:
    biomed.prepare(options.corpora, options.vocabularies, options.out)
    biomed.write_start(options.start, options.out / "start")


def _finish_news(options: argparse.Namespace) -> None:
    finish_news(options.folder)


def _finish_pubmed(options: argparse.Namespace) -> None:
    finish_pubmed(options.folder)


def _finish_biomed(options: argparse.Namespace) -> None:
    finish_biomed(options.folder)


def _measure_news(options: argparse.Namespace) -> None:
    from .news import teacher

    models = (options.model, teacher.TEACHER)
    print(*measure_news.report(options.corpora, options.program, models, teacher.label, options.split), sep="\n")


def _measure_pubmed(options: argparse.Namespace) -> None:
    print(
        *measure_pubmed.report(options.corpora, options.program, options.model, options.peer, options.split), sep="\n"
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m recipes", description=__doc__)
    commands = parser.add_subparsers(required=True)
    for name, run, purpose in (
        ("prepare-news", _prepare_news, "derive the names to train on, and the adapters to start from"),
        ("prepare-pubmed", _prepare_pubmed, "cut BC5CDR's abstracts into sentences"),
        ("prepare-biomed", _prepare_biomed, "filter and vary the biomedical corpora, and add inner names"),
        ("finish-news", _finish_news, "set a trained news model's threshold, longest name and reading rules"),
        ("finish-pubmed", _finish_pubmed, "keep a trained pubmed model from joining two chemicals or diseases"),
        ("finish-biomed", _finish_biomed, "set a trained biomed model's reading rules"),
        ("measure-news", _measure_news, "score the news model beside dslim/bert-base-NER"),
        ("measure-pubmed", _measure_pubmed, "score and time the pubmed model beside the genia model"),
    ):
        command = commands.add_parser(name, help=purpose, description=purpose)
        command.set_defaults(run=run)
        step, feed = name.split("-")
        if step == "finish":
            command.add_argument("folder", type=Path, help="the model, which is rewritten")
            continue
        corpora = os.environ.get("CORPORA")
        command.add_argument("--corpora", type=Path, default=corpora, required=not corpora, help="default: $CORPORA")
        if feed == "biomed":
            command.add_argument("--vocabularies", type=Path, required=True, help="MeSH, HGNC, taxa and cell lines")
            command.add_argument("--start", type=Path, default="models/genia-small", help="default: %(default)s")
        if step == "prepare":
            command.add_argument("out", type=Path, help="the folder to write to")
            continue
        command.add_argument("-m", "--model", default=feed, help="a name or a folder; default: %(default)s")
        command.add_argument("--split", choices=("dev", "test"), default="test", help="default: %(default)s")
        command.add_argument("--program", type=Path, default="build/headtail", help="default: %(default)s")
        if feed == "pubmed":
            command.add_argument("--peer", default="genia", help="the model to compare with; default: %(default)s")
    return parser


def main() -> int:
    options = _parser().parse_args()
    try:
        options.run(options)
    except (InputError, OSError, subprocess.CalledProcessError) as error:
        print(f"recipes: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
