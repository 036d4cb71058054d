"""Writes a model folder (docs/model-format.md)."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import save
from torch import Tensor, nn

from ..data.batches import Batch, like_lengths
from ..data.text import Sentence
from ..data.tokenizers import SubwordTokenizer, WordPieceTokenizer
from ..files import json_bytes, write_json, write_whole
from ..model.layers import Linear
from ..model.model import Model
from .tensors import Tensors, quantised, stored_names

_KEYS = ("format", "name", "description", "base", "spelling", "default_decoder", "decoders", "merges", "training")
_LEAST_FOR_INT8 = 8192  # a smaller matrix saves little, and tends to be an output layer


def write_settings(model: Model, folder: Path) -> None:
    settings = {"format": 1} | model.settings | {"spelling": model.tokenizer.spelling}
    settings["decoders"] = [decoder.settings for decoder in model.decoders_of()]
    write_json(folder / "headtail.json", {key: settings[key] for key in _KEYS if key in settings})


@torch.no_grad()
def export(model: Model, folder: Path, storage: str, smooth: Tensors, least_for_int8: int = _LEAST_FOR_INT8) -> None:
    """`smooth` is from `smoothing`. A model with a `base` is written as adapters."""
    adapters = "base" in model.settings
    smooth_of_reader = {reader: smooth.get(norm) for norm, reader in _readers(model).items()}
    tensors = {stored_names(f"{norm}.smooth")[0]: vector for norm, vector in smooth.items()}
    embeddings = model.encoder.embeddings
    for name, parameter in model.named_parameters():
        names = stored_names(name)
        if not names or (adapters and name.startswith("encoder.") and not parameter.requires_grad):
            continue
        value: Tensor = parameter
        if parameter is embeddings.words:
            value = embeddings.lookup(torch.arange(len(embeddings.row_of_piece), device=model.device))
        parts = [value] * len(names) if name.endswith("lora_a") else value.chunk(len(names))
        for stored, part in zip(names, parts, strict=True):
            kind = "fp16" if storage == "int8" and (part.numel() < least_for_int8 or "position" in name) else storage
            tensors |= _stored(stored, part.cpu(), kind, smooth_of_reader.get(name.removesuffix(".weight")))
    data = save({name: tensor.contiguous().clone() for name, tensor in tensors.items()}, {"format": "pt"})
    write_whole(folder / ("adapters.safetensors" if adapters else "model.safetensors"), data)
    (folder / ("model.safetensors" if adapters else "adapters.safetensors")).unlink(missing_ok=True)
    _write_tokenizer(model, folder)
    write_json(folder / "config.json", model.encoder.config)
    write_settings(model, folder)


def _write_tokenizer(model: Model, folder: Path) -> None:
    """Adapters leave a tokenizer.json with their base encoder, since it may be larger than they are."""
    tokenizer, files = model.tokenizer, {}
    if isinstance(tokenizer, WordPieceTokenizer):
        files["vocab.txt"] = "".join(piece + "\n" for piece in tokenizer.vocabulary).encode()
        files["tokenizer_config.json"] = json_bytes({"tokenizer_class": "BertTokenizer"} | tokenizer.settings)
    elif isinstance(tokenizer, SubwordTokenizer) and "base" not in model.settings:
        files["tokenizer.json"] = tokenizer.json_file
    for name in ("vocab.txt", "tokenizer_config.json", "tokenizer.json"):
        if name in files:
            write_whole(folder / name, files[name])
        else:
            (folder / name).unlink(missing_ok=True)


def _stored(name: str, value: Tensor, storage: str, smooth: Tensor | None) -> Tensors:
    if storage == "fp32" or value.dim() == 1:
        return {name: value}
    return quantised(name, value, smooth) if storage == "int8" else {name: value.half()}


def _readers(model: Model) -> dict[str, str]:
    """For each layer norm that feeds an encoder matrix, that matrix's layer."""
    readers: dict[str, str] = {}
    norm = "encoder.embeddings.norm"
    for layer in (f"encoder.layers.{index}" for index in range(len(model.encoder.layers))):
        readers |= {norm: f"{layer}.qkv", f"{layer}.attention_norm": f"{layer}.intermediate"}
        norm = f"{layer}.output_norm"
    if model.encoder.embeddings.project:
        readers["encoder.embeddings.norm"] = "encoder.embeddings.project"
    return readers


@torch.no_grad()
def smoothing(model: Model, sentences: Sequence[Sentence]) -> Tensors:
    """SmoothQuant's vectors: a channel's excess is shared evenly between the activations and the weights."""
    readers = _readers(model)
    peaks: dict[nn.Module, Tensor] = {}

    def watch(module: nn.Module, _: object, output: Tensor) -> None:
        peak = output.abs().amax(0).float()
        peaks[module] = torch.maximum(peaks.get(module, peak), peak)

    hooks = [model.get_submodule(norm).register_forward_hook(watch) for norm in readers]
    for indices in like_lengths(sentences, 1024):
        model(Batch.of([sentences[index] for index in indices], model.device))
    for hook in hooks:
        hook.remove()
    vectors = {}
    for norm, reader in readers.items():
        linear = model.get_submodule(reader)
        assert isinstance(linear, Linear)
        weights = linear.merged_weight().abs().amax(0).clamp(min=1e-5)
        vector = (peaks[model.get_submodule(norm)].clamp(min=1e-5) / weights).sqrt()
        vectors[norm] = (vector / vector.median()).clamp(0.25, 64).cpu()
    return vectors
