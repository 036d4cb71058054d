"""Tiny models with seeded random weights: they load in a moment, and find some entities in any text."""

import hashlib
import json
import random
import string
import struct

HIDDEN = 32
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation]
VOCABULARY += [prefix + letter for prefix in ("", "##") for letter in string.ascii_letters + string.digits]


def safetensors(tensors):
    header, data = {}, b""
    for name, (shape, values) in tensors.items():
        packed = struct.pack(f"<{len(values)}f", *values)
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [len(data), len(data) + len(packed)]}
        data += packed
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return struct.pack("<Q", len(text)) + text + data


class Weights(dict):
    def __init__(self, seed):
        self.random = random.Random(seed)

    def table(self, name, rows, columns, spread=0.2):
        self[name] = [rows, columns], [self.random.gauss(0, spread) for _ in range(rows * columns)]

    def linear(self, name, outputs, inputs=HIDDEN, bias=0.0):
        self.table(f"{name}.weight", outputs, inputs)
        self[f"{name}.bias"] = [outputs], [bias] * outputs

    def norm(self, name):
        self[f"{name}.weight"] = [HIDDEN], [1.0] * HIDDEN
        self[f"{name}.bias"] = [HIDDEN], [0.0] * HIDDEN


def encoder():
    weights = Weights(1)
    for name, rows in ("word", len(VOCABULARY)), ("position", 128), ("token_type", 2):
        weights.table(f"embeddings.{name}_embeddings.weight", rows, HIDDEN)
    weights.norm("embeddings.LayerNorm")
    for name in "self.query", "self.key", "self.value", "output.dense":
        weights.linear(f"encoder.layer.0.attention.{name}", HIDDEN)
    for name in "intermediate.dense", "output.dense":
        weights.linear(f"encoder.layer.0.{name}", HIDDEN)
    for name in "attention.output.LayerNorm", "output.LayerNorm":
        weights.norm(f"encoder.layer.0.{name}")
    return weights


def htlinker(types):
    weights = Weights(2)
    for name, outputs in ("head", 1), ("gain", HIDDEN), ("shift", HIDDEN), ("tail", len(types)):
        weights.linear(f"decoders.htlinker.{name}", outputs, bias={"head": 2.5, "gain": 1}.get(name, 0))
    weights["decoders.htlinker.distance"] = [4, len(types)], [x for x in (0, 0, -1, -50) for _ in types]
    return weights


def common_files(**config):
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "vocab_size": len(VOCABULARY),
        "hidden_size": HIDDEN,
        "intermediate_size": HIDDEN,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "max_position_embeddings": 128,
        "type_vocab_size": 2,
        "layer_norm_eps": 1e-12,
        **config,
    }
    return {
        "config.json": json.dumps(config).encode(),
        "vocab.txt": "\n".join(VOCABULARY).encode() + b"\n",
        "tokenizer_config.json": b'{"do_lower_case": false}',
    }


def description(types, **more):
    decoder = {"name": "htlinker", "kind": "htlinker", "group": "tiny", "types": list(types)}
    decoder |= {"gate": 0.3, "gate_weight": 0.5, "threshold": 0.5}
    text = {"format": 1, "name": "tiny", "description": "For tests", "default_decoder": "htlinker"}
    return {"headtail.json": json.dumps({**text, "decoders": [decoder], **more}).encode()}


def nested(types=("A", "B")):
    """The files of a complete model, by name."""
    return common_files() | description(types) | {"model.safetensors": safetensors(encoder() | htlinker(types))}


def adapted(base_id):
    """The same model in two parts: the files of its adapters, and the weights of their base."""
    base = safetensors(encoder())
    named = {"id": base_id, "revision": "main", "sha256": hashlib.sha256(base).hexdigest(), "bytes": len(base)}
    files = common_files() | description("AB", base=named) | {"adapters.safetensors": safetensors(htlinker("AB"))}
    return files, base


def flat(architecture="BertForTokenClassification"):
    weights = encoder()
    weights.linear("classifier", 3)
    files = common_files(architectures=[architecture], id2label={"0": "O", "1": "B-X", "2": "I-X"})
    return files | {"model.safetensors": safetensors(weights)}


def save(folder, files):
    folder.mkdir(parents=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return folder
