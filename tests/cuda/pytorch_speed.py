"""pytorch_speed.py FOLDER DEVICE SECONDS: PyTorch on the model and sentences that cuda_speed times.

It is given every advantage: it runs the encoder alone, on pieces that are on the device already, in batches of one
length, so with no padding and no mask.
"""

import itertools
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from headtail_train.export.reader import load_model
from headtail_train.model.encoder import Encoder
from torch import Tensor, nn
from torch.nn import functional


@torch.inference_mode()
def encode(encoder: Encoder, pieces: Tensor) -> Tensor:
    def linear(layer: nn.Module, x: Tensor) -> Tensor:
        return functional.linear(x, layer.weight, layer.bias)

    def norm(layer: nn.Module, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:], layer.weight, layer.bias, encoder.config["layer_norm_eps"])

    embeddings, heads = encoder.embeddings, encoder.config["num_attention_heads"]
    x = embeddings.norm(embeddings.lookup(pieces) + embeddings.positions[: pieces.shape[1]] + embeddings.token_types[0])
    for layer in encoder.each_layer():
        query, key, value = linear(layer.qkv, x).unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4)
        context = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        x = norm(layer.attention_norm, x + linear(layer.attention_output, context))
        x = norm(layer.output_norm, x + linear(layer.output, functional.gelu(linear(layer.intermediate, x))))
    return x


def timings(run: Callable[[Tensor], None], batches: Sequence[Tensor], seconds: float) -> list[tuple[int, float]]:
    """The pieces and seconds of each batch, in whole rounds, after one that warms up."""
    found: list[tuple[int, float]] = []
    for turn in itertools.count():
        for batch in batches:
            start = time.perf_counter()
            run(batch)
            if turn > 0:
                found.append((batch.numel(), time.perf_counter() - start))
        if sum(taken for _, taken in found) > seconds:
            break
    return found


def main(folder: Path, device: str, seconds: float) -> None:
    gpu = device == "cuda"
    model = load_model(folder, merge=True).eval()
    encoder = model.encoder.to(device, torch.float16 if gpu else torch.float32)
    lines = Path(__file__).with_name("sentences.txt").read_text().splitlines()[: None if gpu else 2]
    sentences = [model.tokenizer.sentence(model.tokenizer.words(line)) for line in lines]
    alone = [torch.tensor([sentence.pieces], device=device) for sentence in sentences]
    full = [pieces.repeat(16384 // pieces.numel() if gpu else 2, 1) for pieces in alone]

    def run(pieces: Tensor) -> None:
        encode(encoder, pieces)[0, 0, 0].item()  # Waits for the device.

    pieces, taken = zip(*timings(run, full, seconds), strict=True)
    latency = statistics.median(taken for _, taken in timings(run, alone, seconds))
    name = f"PyTorch {'fp16' if gpu else 'fp32'}, encoder only"
    print(f"{name:34} {sum(pieces) / sum(taken):10.0f} pieces/s {1e3 * latency:8.2f} ms   {torch.__version__}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], float(sys.argv[3]))
