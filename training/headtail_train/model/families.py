"""How the families of encoders differ from BERT. They all have its forward pass."""

from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError


@dataclass(frozen=True)
class Family:
    prefix: str  # before the encoder's tensors, in a model that has a task's head
    positions_follow_padding: bool = False  # the first position's row is the one after `pad_token_id`
    has_token_types: bool = True
    has_embedding_size: bool = False  # the embeddings may be narrower than the layers
    config_keys: dict[str, str] = field(default_factory=dict)  # the family's own key for one of BERT's
    tensor_names: dict[str, str] = field(default_factory=dict)  # BERT's word for a part of the family's own names


FAMILIES = {
    "bert": Family("bert."),
    "roberta": Family("roberta.", positions_follow_padding=True),
    "xlm-roberta": Family("roberta.", positions_follow_padding=True),
    "camembert": Family("roberta.", positions_follow_padding=True),
    "distilbert": Family(
        "distilbert.",
        has_token_types=False,
        config_keys={
            "hidden_size": "dim",
            "intermediate_size": "hidden_dim",
            "num_attention_heads": "n_heads",
            "num_hidden_layers": "n_layers",
            "hidden_act": "activation",
        },
        tensor_names={
            "transformer.layer.": "encoder.layer.",
            ".q_lin.": ".self.query.",
            ".k_lin.": ".self.key.",
            ".v_lin.": ".self.value.",
            ".out_lin.": ".output.dense.",
            ".sa_layer_norm.": ".attention.output.LayerNorm.",
            ".ffn.lin1.": ".intermediate.dense.",
            ".ffn.lin2.": ".output.dense.",
            ".output_layer_norm.": ".output.LayerNorm.",
        },
    ),
    "electra": Family("electra.", has_embedding_size=True),
}

_SIZES = ("hidden_size", "intermediate_size", "num_attention_heads", "num_hidden_layers", "vocab_size")
_DEFAULTS = {"hidden_act": "gelu", "layer_norm_eps": 1e-12, "max_position_embeddings": 512}


def encoder_config(stated: dict[str, Any], source: str) -> dict[str, Any]:
    """What the forward pass needs of a config.json, under BERT's keys. Refuses an encoder that headtail cannot run."""
    kind = str(stated.get("model_type", "bert"))
    if kind not in FAMILIES:
        raise InputError(f"{source} is a {kind} model; headtail runs {', '.join(FAMILIES)}")
    if (positions := stated.get("position_embedding_type", "absolute")) != "absolute":
        raise InputError(f"{source} has {positions} positions; headtail runs encoders with absolute ones")
    family = FAMILIES[kind]
    stated = {key: stated[own] for key, own in family.config_keys.items() if own in stated} | stated
    if missing := [key for key in _SIZES if type(stated.get(key)) is not int]:
        raise InputError(f"{source}: config.json has no {family.config_keys.get(missing[0], missing[0])}")
    config = {"model_type": kind} | {key: stated.get(key, _DEFAULTS.get(key)) for key in (*_SIZES, *_DEFAULTS)}
    if config["hidden_act"] != "gelu":
        raise InputError(f"{source} uses {config['hidden_act']}; headtail runs encoders that use gelu")
    if family.has_token_types:
        config["type_vocab_size"] = stated.get("type_vocab_size", 2)
    if family.positions_follow_padding:
        config["pad_token_id"] = stated.get("pad_token_id", 1)
    if family.has_embedding_size:
        config["embedding_size"] = stated.get("embedding_size", 128)
    return config


def first_position(config: dict[str, Any]) -> int:
    return config["pad_token_id"] + 1 if FAMILIES[config["model_type"]].positions_follow_padding else 0


def bert_name(name: str, family: Family) -> str:
    """What BertModel calls one of the family's tensors."""
    name = name.removeprefix(family.prefix).replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")
    for own, berts in family.tensor_names.items():
        name = name.replace(own, berts)
    return name
