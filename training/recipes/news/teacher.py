"""dslim/bert-base-NER: a second opinion on the names that are derived from GUM."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch

from ..common.labelled import Row, Span, spans_of_tags

TEACHER = "dslim/bert-base-NER"

_BATCH = 16


@cache
def _pipeline() -> tuple[Any, Any]:
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    return AutoTokenizer.from_pretrained(TEACHER), AutoModelForTokenClassification.from_pretrained(TEACHER).eval()


@torch.inference_mode()
def label(rows: Sequence[Row]) -> list[list[Span]]:
    """As the teacher was trained: on a corpus's own tokens, each taking the label of its first piece."""
    tokenizer, model = _pipeline()
    spans: list[list[Span]] = [[] for _ in rows]
    order = sorted(range(len(rows)), key=lambda index: len(rows[index]["tokens"]))
    for first in range(0, len(order), _BATCH):
        indices = order[first : first + _BATCH]
        tokens = [rows[index]["tokens"] for index in indices]
        batch = tokenizer(tokens, is_split_into_words=True, padding=True, truncation=True, return_tensors="pt")
        for place, labels in enumerate(model(**batch).logits.argmax(-1).tolist()):
            first_labels = dict(reversed(list(zip(batch.word_ids(place), labels, strict=True))))
            tags = [model.config.id2label.get(first_labels.get(word), "O") for word in range(len(tokens[place]))]
            spans[indices[place]] = spans_of_tags(tags)
    return spans
