"""Reads a model folder (docs/model-format.md), or a plain BERT encoder to build a model on."""

import hashlib
from pathlib import Path
from typing import Any

import torch

from ..data.text import Tokenizer
from ..errors import InputError
from ..files import read_json, read_text
from ..model.decoder import Decoder
from ..model.encoder import Encoder
from ..model.hit import HIT
from ..model.htlinker import HTLinker
from ..model.layers import Linear
from ..model.model import Model
from .tensors import Tensors, read_tensors, stored_names

_SIZES = ("hidden_size", "intermediate_size", "num_attention_heads", "num_hidden_layers", "vocab_size")
_DEFAULTS = {"hidden_act": "gelu", "layer_norm_eps": 1e-12, "max_position_embeddings": 512, "type_vocab_size": 2}


def fetch(source: str, name: str, revision: str = "main") -> Path:
    """A file of a folder, or of a model on the Hugging Face hub."""
    if Path(source).is_dir():
        return Path(source, name)
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(source, name, revision=revision))
    except Exception as error:  # The hub's client has no common class for its faults and its HTTP library's.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{source} is not a folder, and the hub did not give its {name}: {reason}") from None


def describe_base(source: str) -> dict[str, Any]:
    """The `base` entry of headtail.json."""
    path = fetch(source, "model.safetensors")
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return {"id": source, "revision": "main", "sha256": digest, "bytes": path.stat().st_size}


def base_weights(folder: Path, base: dict[str, Any]) -> Path:
    local = folder / "base" / "model.safetensors"
    return local if local.exists() else fetch(base["id"], "model.safetensors", base.get("revision", "main"))


def load_encoder(source: str) -> Model:
    """A pretrained encoder, as a model that has no decoders yet."""
    model = _without_weights(source, {})
    _fill(model, read_tensors(fetch(source, "model.safetensors")), source)
    return model


def load_model(folder: Path, *, merge: bool = False) -> Model:
    """With `merge`, adapters are added into the base's matrices, as the engine does; otherwise they can be trained."""
    settings = read_json(folder / "headtail.json")
    entries = settings.pop("decoders")
    model = _without_weights(str(folder), settings)
    if "base" in settings:
        tensors = read_tensors(base_weights(folder, settings["base"])) | read_tensors(folder / "adapters.safetensors")
    else:
        tensors = read_tensors(folder / "model.safetensors")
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


def _without_weights(source: str, settings: dict[str, Any]) -> Model:
    stated = read_json(fetch(source, "config.json"))
    kind = stated.get("model_type", "bert")
    if kind != "bert" or stated.get("position_embedding_type", "absolute") != "absolute":
        raise InputError(f"{source} is a {kind} model; headtail runs BERT encoders with absolute positions")
    if missing := [key for key in _SIZES if key not in stated]:
        raise InputError(f"{source}: config.json has no {missing[0]}")
    config = {"model_type": "bert"} | {key: stated.get(key, _DEFAULTS.get(key)) for key in (*_SIZES, *_DEFAULTS)}
    if config["hidden_act"] != "gelu":
        raise InputError(f"{source} uses {config['hidden_act']}; headtail runs encoders that use gelu")
    vocabulary = [line.removesuffix("\r") for line in read_text(fetch(source, "vocab.txt")).rstrip("\n").split("\n")]
    tokenizer = Tokenizer(vocabulary, read_json(fetch(source, "tokenizer_config.json")), settings.get("spelling", ()))
    return Model(tokenizer, Encoder(config), settings)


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
