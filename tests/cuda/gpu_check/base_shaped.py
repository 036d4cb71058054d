"""base_shaped SMALL OUT: a model of BERT-base's shape, for a machine that cannot download BERT-base. Needs NumPy.

It is SMALL with every channel twice, and with a layer that changes next to nothing after each of SMALL's. So it costs
what BERT-base costs, and finds SMALL's entities. Random weights would find none, and leave the decoders idle.
"""

import json
import math
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np

BERT_BASE = {"hidden_size": 768, "intermediate_size": 3072, "num_hidden_layers": 12, "num_attention_heads": 12}
TYPES = {"F32": "<f4", "F16": "<f2", "I8": "i1"}
# Not 0, because a GPU multiplies zeros faster than other numbers.
ADDED_LAYER_SCALE = 0.002

Tensors = dict[str, Any]


def read_tensors(path: Path) -> Tensors:
    """As floats, with the scales of int8 multiplied in."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    tensors = {}
    for name, entry in json.loads(data[8:start]).items():
        if name != "__metadata__":
            first, end = entry["data_offsets"]
            values = np.frombuffer(data[start + first : start + end], TYPES[entry["dtype"]])
            tensors[name] = values.reshape(entry["shape"]).astype(np.float32)
    for name in list(tensors):
        if f"{name}_scale" in tensors:
            tensors[name] *= tensors.pop(f"{name}_scale")[:, None] * tensors.pop(f"{name}_column_scale", 1)
    return tensors


def write_tensors(path: Path, tensors: Tensors) -> None:
    header, offset = {}, 0
    for name, values in tensors.items():
        header[name] = {"dtype": "F16", "shape": values.shape, "data_offsets": [offset, offset + 2 * values.size]}
        offset += 2 * values.size
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with path.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        file.writelines(values.astype("<f2").tobytes() for values in tensors.values())


def widen(name: str, values: Any) -> Any:
    """Each channel is followed by its copy, so that both stay in one attention head."""
    if name.startswith("decoders.") or name == "projection.bias":
        return values
    values = values.repeat(2, axis=-1)
    if values.ndim == 2 and not name.startswith("embeddings."):
        values = values / 2
        if name != "projection.weight":
            values = values.repeat(2, axis=0)
    if ".query." in name:
        # A score doubles, and attention divides it by only √2 more.
        values = values / math.sqrt(2)
    return values


def deepen(tensors: Tensors) -> Tensors:
    """Layer N becomes layers 2N and 2N + 1. The second adds almost nothing, and ends with layer N's last norm."""
    deeper = {}
    for name, values in tensors.items():
        if not name.startswith("encoder.layer."):
            deeper[name] = values
            continue
        number, part = name.removeprefix("encoder.layer.").split(".", 1)
        first = second = values
        if "LayerNorm" in part:
            neutral = np.full_like(values, 0 if part.endswith(".bias") else 1)
            if part.startswith("output."):
                first = neutral
            else:
                second = neutral
        elif "output.dense" in part:
            second = values * ADDED_LAYER_SCALE
        deeper[f"encoder.layer.{2 * int(number)}.{part}"] = first
        deeper[f"encoder.layer.{2 * int(number) + 1}.{part}"] = second
    return deeper


def main(small: Path, out: Path) -> None:
    config = json.loads((small / "config.json").read_text())
    for key in ("hidden_size", "intermediate_size", "num_hidden_layers"):
        config[key] *= 2
    if any(config[key] != value for key, value in BERT_BASE.items()):
        sys.exit(f"error: twice {small} does not have BERT-base's shape")
    out.mkdir(parents=True, exist_ok=True)
    (out / "config.json").write_text(json.dumps(config))
    for name in ("vocab.txt", "tokenizer_config.json"):
        shutil.copyfile(small / name, out / name)
    description = json.loads((small / "headtail.json").read_text())
    description.update(name="base-shaped", description=f"{small.name} in BERT-base's shape, for timing", training={})
    (out / "headtail.json").write_text(json.dumps(description))
    tensors = read_tensors(small / "model.safetensors")
    write_tensors(out / "model.safetensors", deepen({name: widen(name, values) for name, values in tensors.items()}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
