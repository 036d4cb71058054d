"""Prepares the data of the shipped models, and measures them. Run it with training/ on PYTHONPATH."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from headtail_train.errors import InputError

from .biomed import prepare as biomed
from .common import abstracts, finish
from .common.labelled import read_rows
from .multilingual import measure as measure_multilingual
from .multilingual import prepare as multilingual
from .news import doubtful, taught, worldwide
from .news import measure as measure_news
from .news import prepare as news
from .pubmed import measure as measure_pubmed

_CORPORA = os.environ.get("CORPORA")
_ARGUMENTS: dict[str, dict[str, Any]] = {
    "out": {"type": Path, "help": "the folder to write to"},
    "folder": {"type": Path, "help": "the model, which is rewritten"},
    "models": {"nargs": "+", "metavar": "MODEL", "help": "names or folders"},
    "--corpora": {"type": Path, "default": _CORPORA, "required": not _CORPORA, "help": "default: $CORPORA"},
    "--program": {"type": Path, "default": "build/headtail", "help": "default: %(default)s"},
    "--split": {"choices": ("dev", "test"), "default": "test", "help": "default: %(default)s"},
    "--vocabularies": {"type": Path, "required": True, "help": "MeSH, HGNC, taxa and cell lines"},
    "--start": {"type": Path, "default": "models/genia-small", "help": "default: %(default)s"},
    "--teacher": {"required": True, "help": "the folder of the model that labels"},
    "--student": {"required": True, "help": "the folder of the model that is to learn"},
    "--spacy-labels": {"type": Path, "nargs": "+", "required": True, "help": "what label_with_spacy wrote"},
    "--spacy": {"type": Path, "metavar": "PYTHON", "help": "of an environment with en_core_web_trf, to score it too"},
    "--model": {"help": "a name or a folder, in place of the shipped model"},
    "--peer": {"default": "genia", "help": "the model to compare with; default: %(default)s"},
}


def _prepare_news(options: argparse.Namespace) -> None:
    """Derive names from the corpora, and join the teachers' labels."""
    from .news import teacher  # PyTorch is slow to load, and the other commands do without it.

    paragraphs = taught.paragraphs([row for path in options.spacy_labels for row in read_rows(path)], options.program)
    news.prepare(options.corpora, news.read_sources(options.corpora, teacher.label), paragraphs, options.out)
    news.write_unlabelled(options.corpora, paragraphs, options.out)


def _prepare_news_small(options: argparse.Namespace) -> None:
    """Have a teacher label the text that a student is least sure of."""
    doubtful.prepare(options.corpora, options.program, options.student, options.teacher, options.out)


def _prepare_multilingual(options: argparse.Namespace) -> None:
    """Bring the corpora of other languages to one set of types."""
    multilingual.prepare(options.corpora, options.out)


def _prepare_pubmed(options: argparse.Namespace) -> None:
    """Cut BC5CDR's abstracts into sentences."""
    abstracts.prepare(options.corpora, options.out)


def _prepare_biomed(options: argparse.Namespace) -> None:
    """Filter and vary the biomedical corpora, and add inner names."""
    biomed.prepare(options.corpora, options.vocabularies, options.out)
    biomed.write_start(options.start, options.out / "start")


def _prepare_viruses(options: argparse.Namespace) -> None:
    """Label recent sentences about viruses with a model, and correct them by dictionary."""
    biomed.prepare_viruses(options.corpora, options.vocabularies, options.program, options.teacher, options.out)


def _finish(options: argparse.Namespace) -> None:
    """Give a trained model the reading rules that were chosen on dev."""
    finish.finish(options.folder)


def _measure_news(options: argparse.Namespace) -> Iterable[str]:
    """Score news models on GUM, MEANTIME and EWT, in capitals too, and on names within names."""
    return measure_news.report(options.corpora, options.program, options.models, options.split)


def _measure_worldwide(options: argparse.Namespace) -> Iterable[str]:
    """Score news models on world news, beside spaCy."""
    return worldwide.report(options.corpora, options.program, options.models, options.spacy, options.split)


def _measure_multilingual(options: argparse.Namespace) -> Iterable[str]:
    """Score news-multilingual in each language."""
    model = options.model or "news-multilingual"
    return measure_multilingual.report(options.corpora, options.program, model, options.split)


def _measure_pubmed(options: argparse.Namespace) -> Iterable[str]:
    """Score and time pubmed beside genia."""
    model = options.model or "pubmed"
    return measure_pubmed.report(options.corpora, options.program, model, options.peer, options.split)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m recipes", description=__doc__)
    commands = parser.add_subparsers(required=True)
    measuring = ("--corpora", "--program", "--split")
    for name, run, arguments in (
        ("prepare-biomed", _prepare_biomed, ("out", "--corpora", "--vocabularies", "--start")),
        ("prepare-viruses", _prepare_viruses, ("out", "--corpora", "--vocabularies", "--teacher", "--program")),
        ("prepare-news", _prepare_news, ("out", "--corpora", "--spacy-labels", "--program")),
        ("prepare-news-small", _prepare_news_small, ("out", "--corpora", "--student", "--teacher", "--program")),
        ("prepare-multilingual", _prepare_multilingual, ("out", "--corpora")),
        ("prepare-pubmed", _prepare_pubmed, ("out", "--corpora")),
        ("finish", _finish, ("folder",)),
        ("measure-news", _measure_news, ("models", *measuring)),
        ("measure-worldwide", _measure_worldwide, ("models", *measuring, "--spacy")),
        ("measure-multilingual", _measure_multilingual, (*measuring, "--model")),
        ("measure-pubmed", _measure_pubmed, (*measuring, "--model", "--peer")),
    ):
        command = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        command.set_defaults(run=run)
        for argument in arguments:
            command.add_argument(argument, **_ARGUMENTS[argument])
    return parser


def main() -> int:
    options = _parser().parse_args()
    try:
        for line in options.run(options) or ():
            print(line, flush=True)
    except (InputError, OSError, subprocess.CalledProcessError) as error:
        print(f"recipes: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
