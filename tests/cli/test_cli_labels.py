"""What `headtail eval` says of labels that cannot be right."""

import json
import math

import pytest
from support.program import headtail

TEXT = "🧬 Émile's lab — in Nîmes — saw GATA-1 bind the enhancer in monocytes, and then nothing more happened."
NAMES = ["GATA-1", "enhancer", "monocytes"]


def labels(length=len, start=0, end=0):
    offsets = [length(TEXT[: TEXT.index(name)]) for name in NAMES]
    return [
        {"start": offset + start, "end": offset + len(name) + end, "type": "A"}
        for offset, name in zip(offsets, NAMES, strict=True)
    ]


@pytest.fixture
def warnings(small):
    def run(record, *arguments):
        return headtail("eval", "-", "-m", small, *arguments, stdin=json.dumps(record)).stderr

    return run


def utf8(text):
    return len(text.encode())


def utf16(text):
    return len(text.encode("utf-16-le")) // 2


@pytest.mark.parametrize(
    ("entities", "cause"),
    [
        (labels(end=-1), "ends seem to be inclusive"),
        (labels(start=1), "count from 1 with inclusive ends"),
        (labels(utf8), "--offsets utf8"),
        (labels(utf16), "--offsets utf16"),
        (labels(utf8, end=-1), "--offsets utf8; their ends seem to be inclusive"),
    ],
)
def test_the_likely_cause_is_named(warnings, entities, cause):
    said = warnings({"text": TEXT, "entities": entities})
    assert "labels cannot be right" in said
    assert cause in said


def test_right_labels_draw_no_warning(warnings):
    assert "cannot be right" not in warnings({"text": TEXT, "entities": labels()})
    assert "cannot be right" not in warnings({"text": TEXT, "entities": labels(utf8)}, "--offsets", "utf8")
    assert "cannot be right" not in warnings({"text": "他在北京住", "entities": [{"start": 2, "end": 4, "type": "A"}]})


def test_one_stray_label_is_shown_without_a_cause(warnings):
    said = warnings({"text": TEXT, "entities": [*labels(), labels(end=1)[0]]})
    assert '1 of 4 labels cannot be right. The first is in record 1 at "GATA-1 ", and starts or ends on a space' in said


def test_a_label_is_compared_with_its_own_text(warnings):
    tokens = ["The", "IL", "-", "2", "gene", "acts"]
    entity = {"start": 1, "end": 5, "type": "A", "text": "IL-2 gene"}
    assert "cannot be right" not in warnings({"tokens": tokens, "entities": [entity]})
    said = warnings({"tokens": tokens, "entities": [entity | {"end": 4}]})
    assert "inclusive" in said
    assert 'differs from its own "text"' in said


def test_nan_is_null(small):
    entities = [entity | {"text": math.nan} for entity in labels()]
    record = json.dumps({"id": math.nan, "year": math.nan, "text": TEXT, "entities": entities})
    assert json.loads(headtail("eval", "-", "-m", small, "--json", stdin=record).stdout)["gold"] == len(NAMES)
