"""random_base.py SMALL OUT: a model to time where BERT-base cannot be downloaded. Needs only Python.

It has the vocabulary and decoders of SMALL, over an encoder of BERT-base's shape with random weights.
"""

import json
import math
import random
import shutil
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HIDDEN, INNER, LAYERS, HEADS = 768, 3072, 12, 12
POOL = 1 << 18

Tensor = tuple[str, str, list[int], bytes]  # name, type, shape, data


def encoder(config: dict[str, Any], width: int) -> Iterator[Tensor]:
    chance = random.Random(0)
    pool = struct.pack(f"<{POOL}e", *(chance.gauss(0, 0.02) for _ in range(POOL)))

    def matrix(name: str, rows: int, columns: int) -> Tensor:
        starts = (2 * chance.randrange(POOL - columns) for _ in range(rows))
        return f"{name}.weight", "F16", [rows, columns], b"".join(pool[at : at + 2 * columns] for at in starts)

    def constant(name: str, count: int, value: float) -> Tensor:
        return name, "F16", [count], struct.pack("<e", value) * count

    def linear(name: str, rows: int, columns: int) -> list[Tensor]:
        return [matrix(name, rows, columns), constant(f"{name}.bias", rows, 0)]

    def norm(name: str) -> list[Tensor]:
        return [constant(f"{name}.LayerNorm.weight", HIDDEN, 1), constant(f"{name}.LayerNorm.bias", HIDDEN, 0)]

    yield matrix("embeddings.word_embeddings", config["vocab_size"], HIDDEN)
    yield matrix("embeddings.position_embeddings", config["max_position_embeddings"], HIDDEN)
    yield matrix("embeddings.token_type_embeddings", config["type_vocab_size"], HIDDEN)
    yield from norm("embeddings")
    for layer in (f"encoder.layer.{index}" for index in range(LAYERS)):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            yield from linear(f"{layer}.attention.{part}", HIDDEN, HIDDEN)
        yield from norm(f"{layer}.attention.output")
        yield from linear(f"{layer}.intermediate.dense", INNER, HIDDEN)
        yield from linear(f"{layer}.output.dense", HIDDEN, INNER)
        yield from norm(f"{layer}.output")
    yield from linear("projection", width, HIDDEN)


def read_tensors(path: Path) -> Iterator[Tensor]:
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(data[8:start]).items():
        if name != "__metadata__":
            first, end = entry["data_offsets"]
            yield name, entry["dtype"], entry["shape"], data[start + first : start + end]


def write_tensors(path: Path, tensors: list[Tensor]) -> None:
    tensors.sort(key=lambda tensor: -len(tensor[3]) // math.prod(tensor[2]))  # Widest first keeps each aligned.
    header, offset = {}, 0
    for name, kind, shape, data in tensors:
        header[name] = {"dtype": kind, "shape": shape, "data_offsets": [offset, offset + len(data)]}
        offset += len(data)
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with path.open("wb") as file:
        file.writelines([len(text).to_bytes(8, "little"), text, *(tensor[3] for tensor in tensors)])


def main(small: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for name in ("vocab.txt", "tokenizer_config.json"):
        shutil.copyfile(small / name, out / name)
    config = json.loads((small / "config.json").read_text())
    config.update(hidden_size=HIDDEN, intermediate_size=INNER, num_hidden_layers=LAYERS, num_attention_heads=HEADS)
    (out / "config.json").write_text(json.dumps(config))
    description = json.loads((small / "headtail.json").read_text())
    description.update(name="random-base", description="Random weights, for timing", training={})
    (out / "headtail.json").write_text(json.dumps(description))

    tensors = list(read_tensors(small / "model.safetensors"))
    [width] = next(shape for name, _, shape, _ in tensors if name == "projection.bias")
    decoders = [tensor for tensor in tensors if tensor[0].startswith("decoders.")]
    write_tensors(out / "model.safetensors", [*encoder(config, width), *decoders])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
