"""Tensors as a model folder stores them: their names, and int8."""

import re
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from ..errors import InputError
from ..model.families import Family, bert_name

Tensors = dict[str, Tensor]

WORD_EMBEDDINGS = "embeddings.word_embeddings.weight"
_STORED_MODULES = {
    "qkv": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "attention_output": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "intermediate": ["intermediate.dense"],
    "output": ["output.dense"],
    "output_norm": ["output.LayerNorm"],
}
_STORED_EMBEDDINGS = {
    "words": WORD_EMBEDDINGS,
    "positions": "embeddings.position_embeddings.weight",
    "token_types": "embeddings.token_type_embeddings.weight",
}


def stored_names(name: str) -> list[str]:
    """What a parameter of `Model` is called in a folder. Query, key and value are one parameter but three tensors."""
    if match := re.fullmatch(r"encoder\.layers\.(\d+)\.(\w+)\.(\w+)", name):
        return [f"encoder.layer.{match[1]}.{module}.{match[3]}" for module in _STORED_MODULES[match[2]]]
    if match := re.fullmatch(r"encoder\.embeddings\.norm\.(\w+)", name):
        return [f"embeddings.LayerNorm.{match[1]}"]
    if match := re.fullmatch(r"encoder\.embeddings\.project\.(\w+)", name):
        return [f"embeddings_project.{match[1]}"]
    if match := re.fullmatch(r"encoder\.embeddings\.(\w+)", name):
        return [_STORED_EMBEDDINGS[match[1]]] if match[1] in _STORED_EMBEDDINGS else []
    return [name]


def _read_pickle(path: Path) -> Tensors:
    """A pickle can run code as it loads, so only tensors are allowed in it."""
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except Exception:  # A damaged pickle raises nearly anything.
        raise InputError(f"{path} is damaged, or holds more than weights") from None
    if not isinstance(stored, dict) or not all(isinstance(value, Tensor) for value in stored.values()):
        raise InputError(f"{path} is not a table of tensors")
    return stored


def read_stored(paths: Sequence[Path]) -> Tensors:
    """The tensors of safetensors or PyTorch files, as they are stored."""
    stored: Tensors = {}
    for path in paths:
        try:
            stored |= _read_pickle(path) if path.suffix == ".bin" else load_file(path)
        except (OSError, SafetensorError) as error:
            raise InputError(f"{path}: {error}") from None
    return stored


def read_tensors(paths: Sequence[Path], family: Family) -> Tensors:
    """In fp32, under BertModel's names."""
    stored, tensors = read_stored(paths), {}
    for name, tensor in stored.items():
        if name.endswith("_scale"):
            continue
        value = tensor.float()
        if tensor.dtype == torch.int8:
            value *= stored[f"{name}_scale"].float()[:, None]
            value *= stored.get(f"{name}_column_scale", torch.ones(())).float()
        tensors[bert_name(name, family)] = value
    return tensors


def quantised(name: str, matrix: Tensor, smooth: Tensor | None = None) -> Tensors:
    """One scale a row. With `smooth`, it is the matrix that reads the smoothed input that is rounded."""
    if smooth is not None:
        return quantised(name, matrix * smooth) | {f"{name}_column_scale": 1 / smooth}
    scale = matrix.abs().amax(1).clamp(min=1e-12) / 127
    return {name: (matrix / scale[:, None]).round().to(torch.int8), f"{name}_scale": scale}
