"""Reads a model folder (docs/model-format.md), or a pretrained encoder to build a model on."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch

from ..data.text import Tokenizer
from ..data.tokenizers import WordPieceTokenizer, parse_tokenizer
from ..errors import InputError
from ..files import read_json, read_text
from ..model.decoder import Decoder
from ..model.encoder import Encoder
from ..model.families import FAMILIES, encoder_config
from ..model.hit import HIT
from ..model.htlinker import HTLinker
from ..model.layers import Linear
from ..model.model import Model
from .hub import base_file, fetch, find, weight_files
from .tensors import Tensors, read_tensors, stored_names


def load_encoder(source: str) -> Model:
    """A pretrained encoder, as a model that has no decoders yet. What cannot run is refused before its weights come."""
    config = encoder_config(read_json(fetch(source, "config.json")), source)
    model = Model(_read_tokenizer(source, ()), Encoder(config), {})
    _fill(model, read_tensors(weight_files(source), FAMILIES[config["model_type"]]), source)
    return model


def load_model(folder: Path, *, merge: bool = False) -> Model:
    """With `merge`, adapters are added into the base's matrices, as the engine does; otherwise they can be trained."""
    settings = read_json(folder / "headtail.json")
    entries, base, spelling = settings.pop("decoders"), settings.get("base", {}), settings.get("spelling", ())
    config = encoder_config(read_json(folder / "config.json"), str(folder))
    if "tokenizer_sha256" in base:
        path = base_file(folder, base, "tokenizer.json")
        tokenizer = parse_tokenizer(path.read_bytes(), str(path), spelling)
    else:
        tokenizer = _read_tokenizer(str(folder), spelling)
    model, family = Model(tokenizer, Encoder(config), settings), FAMILIES[config["model_type"]]
    if base:
        tensors = read_tensors([base_file(folder, base, "model.safetensors")], family)
        tensors |= read_tensors([folder / "adapters.safetensors"], family)
    else:
        tensors = read_tensors([folder / "model.safetensors"], family)
    if merge:
        for layer in [name.removesuffix(".lora_a") for name in tensors if name.endswith(".lora_a")]:
            tensors[f"{layer}.weight"] += tensors.pop(f"{layer}.lora_b") @ tensors.pop(f"{layer}.lora_a")
        settings.pop("base", None)
    if "projection.weight" in tensors:
        model.projection = Linear(model.width, len(tensors["projection.weight"]))
    for entry in entries:
        model.decoders[entry["name"]] = _decoder(model, entry, tensors)
    _restore_adapters(model, tensors)
    _fill(model, tensors, str(folder))
    return model.eval()


def _read_tokenizer(source: str, spelling: Iterable[str]) -> Tokenizer:
    if whole := find(source, "tokenizer.json"):
        return parse_tokenizer(whole.read_bytes(), f"{source}/tokenizer.json", spelling)
    pieces = find(source, "vocab.txt")
    if pieces is None:
        raise InputError(
            f"{source} has neither tokenizer.json nor vocab.txt; "
            f"run `headtail-train convert-model {source} -o FOLDER` and use that folder"
        )
    vocabulary = [line.removesuffix("\r") for line in read_text(pieces).rstrip("\n").split("\n")]
    settings = find(source, "tokenizer_config.json")
    return WordPieceTokenizer(vocabulary, read_json(settings) if settings else {}, spelling)


def _decoder(model: Model, entry: dict[str, Any], tensors: Tensors) -> Decoder:
    def rows(name: str) -> int:
        return len(tensors[f"decoders.{entry['name']}.{name}"])

    eps = model.encoder.config["layer_norm_eps"]
    if entry["kind"] == "htlinker":
        return HTLinker(entry, model.width, eps, rows("distance"))
    lstm, region = rows("lstm.bias_ih_l0") // 4, rows("region.bias")
    return HIT(entry, model.width, eps, pair=rows("head_score"), lstm=lstm, region=region, longest=rows("width"))


def _restore_adapters(model: Model, tensors: Tensors) -> None:
    if "base" not in model.settings:
        return
    model.encoder.requires_grad_(False)
    for index, layer in enumerate(model.encoder.each_layer()):
        if (stored := tensors.get(f"encoder.layer.{index}.output.dense.lora_a")) is not None:
            layer.adapt(len(stored))


@torch.no_grad()
def _fill(model: Model, tensors: Tensors, source: str) -> None:
    for name, parameter in model.named_parameters():
        names = stored_names(name)
        if missing := [stored for stored in names if stored not in tensors]:
            raise InputError(f"{source}: the weights have no {missing[0]}")
        if not names:
            continue
        # Query, key and value share their adapter's first matrix.
        value = tensors[names[0]] if name.endswith("lora_a") else torch.cat([tensors[stored] for stored in names])
        if value.shape != parameter.shape:
            raise InputError(f"{source}: {names[0]} is {tuple(value.shape)}, not {tuple(parameter.shape)}")
        parameter.copy_(value)
