"""tests/fixtures, whose tiny model starts at once and knows a few names for certain."""

from support.program import ROOT

RELEASES = sorted(path for path in (ROOT / "tests/fixtures").iterdir() if path.is_dir())
MODEL = ROOT / "tests/fixtures/0.1.0/model"
SENTENCE_TEXT = "The IL-2 gene is induced in T cells."


def found(result):
    """A result's entities, each as (field, text)."""
    return [(entity["field"], entity["text"]) for entity in result["entities"]]


def error_of(dead_letter):
    """A dead letter's code and message."""
    headers = dict(dead_letter.headers())
    return headers["headtail.error.code"].decode(), headers["headtail.error.message"].decode()
