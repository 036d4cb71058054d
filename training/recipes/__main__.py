"""python -m headtail_train.feeds: prepares and measures the `news` and `pubmed` models."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from ..errors import InputError
from . import abstracts, measure_news, measure_pubmed, news
from .finish import finish_news, finish_pubmed
from .labelled import read_rows

_START_SAMPLE = 240  # Sentences: about 6,000 pieces, twice the widest matrix's columns.


def _prepare_news(options: argparse.Namespace) -> None:
    from . import teacher  # PyTorch is slow to load, and the other commands do without it.

    news.prepare(options.corpora, options.out, teacher.label)
    rows = list(read_rows(options.out / "train.jsonl.gz"))
    teacher.write_start(options.out / "start", rows[:: max(len(rows) // _START_SAMPLE, 1)])


def _prepare_pubmed(options: argparse.Namespace) -> None:
    abstracts.prepare(options.corpora, options.out)


def _finish_news(options: argparse.Namespace) -> None:
    finish_news(options.folder)


def _finish_pubmed(options: argparse.Namespace) -> None:
    finish_pubmed(options.folder)


def _measure_news(options: argparse.Namespace) -> None:
    from . import teacher

    models = (options.model, teacher.TEACHER)
    print(*measure_news.report(options.corpora, options.program, models, teacher.label, options.split), sep="\n")


def _measure_pubmed(options: argparse.Namespace) -> None:
    print(
        *measure_pubmed.report(options.corpora, options.program, options.model, options.peer, options.split), sep="\n"
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m headtail_train.feeds", description=__doc__)
    commands = parser.add_subparsers(required=True)
    for name, run, purpose in (
        ("prepare-news", _prepare_news, "derive the names to train on, and the adapters to start from"),
        ("prepare-pubmed", _prepare_pubmed, "cut BC5CDR's abstracts into sentences"),
        ("finish-news", _finish_news, "set a trained news model's threshold, longest name and reading rules"),
        ("finish-pubmed", _finish_pubmed, "keep a trained pubmed model from joining two chemicals or diseases"),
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
        print(f"headtail_train.feeds: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
