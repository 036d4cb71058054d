"""dslim/bert-base-NER: a second opinion on labels, and the point from which the news model starts.

It is bert-base-cased, fully fine-tuned on newswire. Most of what that changed fits in adapters of low rank.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from headtail_train.data.batches import Batch, like_lengths
from headtail_train.data.corpus import Example
from headtail_train.export.hub import describe_base
from headtail_train.export.reader import load_encoder
from headtail_train.export.writer import export
from headtail_train.model.layers import AddAndNorm, Linear
from headtail_train.model.model import Model
from torch import Tensor, nn

from ..common.labelled import Row, Span, spans_of_tags

TEACHER = "dslim/bert-base-NER"
BASE = "google-bert/bert-base-cased"
RANK = 32  # The most that fits in 7 MB.
WIDTH = 256

_BATCH = 16
_ROW_NORM = 3**-0.5  # Of a new adapter's first matrix: with the same norm, the same learning rates serve.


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


def low_rank(change: Tensor, inputs: Tensor, rank: int) -> tuple[Tensor, Tensor]:
    """`(b, a)` such that `b @ a` does to these inputs, (rows, columns), as nearly as it can what `change` does."""
    _, _, directions = torch.svd_lowrank(inputs @ change.T, q=min(2 * rank, *change.shape), niter=4)
    b = directions[:, :rank]
    a = b.T @ change
    scale = a.norm(dim=1).clamp(min=1e-12) / _ROW_NORM
    return b * scale, a / scale[:, None]


def _inputs_of_linears(model: Model, rows: Sequence[Row]) -> dict[nn.Module, list[Tensor]]:
    seen: dict[nn.Module, list[Tensor]] = {
        module: [] for module in model.encoder.modules() if isinstance(module, Linear)
    }
    for module in seen:
        module.register_forward_pre_hook(lambda module, inputs: seen[module].append(inputs[0]))
    sentences = [s for row in rows for s in model.tokenizer.sentences(Example(row["tokens"]), model.most_pieces)]
    for indices in like_lengths(sentences, 1024):
        model(Batch.of([sentences[index] for index in indices], model.device))
    return seen


@torch.no_grad()
def adapters_like(tuned: str, base: str, rank: int, sample: Sequence[Row]) -> Model:
    """`base` with adapters that make it read text like `sample` as `tuned` does. It has no decoder yet."""
    model, teacher = load_encoder(base), load_encoder(tuned).eval()
    model.settings["base"] = describe_base(base, model.tokenizer)
    model.encoder.requires_grad_(False)
    for layer in model.encoder.each_layer():
        layer.adapt(rank)
    inputs = _inputs_of_linears(teacher, sample)
    for mine, theirs in zip(model.encoder.layers.modules(), teacher.encoder.layers.modules(), strict=True):
        if isinstance(mine, AddAndNorm):
            mine.load_state_dict(theirs.state_dict())
        elif isinstance(mine, Linear) and isinstance(theirs, Linear):
            factors = low_rank(theirs.weight - mine.weight, torch.cat(inputs[theirs]), rank)
            mine.lora_b, mine.lora_a = map(nn.Parameter, factors)
    return model


def write_start(out: Path, sample: Sequence[Row]) -> None:
    torch.manual_seed(0)
    model = adapters_like(TEACHER, BASE, RANK, sample)
    model.tokenizer.spelling = ["punctuation"]
    model.projection = Linear(model.width, WIDTH)
    export(model, out, "fp32", {})
