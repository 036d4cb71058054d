"""pytorch_speed FOLDER DEVICE SECONDS: PyTorch on the model and sentences that cuda_speed times.

It is given every advantage: it runs the encoder alone, on pieces that are on the device already, in batches of one
length, so with no padding and no mask. On a GPU each batch is a captured CUDA graph.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from headtail_train.export.reader import load_model
from headtail_train.model.encoder import Encoder
from torch import Tensor, nn
from torch.nn import functional

BATCH_PIECES = 16_896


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


def prepare(encoder: Encoder, pieces: Tensor) -> Callable[[], object]:
    """A function that encodes these pieces and waits for the result."""
    if not pieces.is_cuda:
        return lambda: encode(encoder, pieces)
    # A capture needs a warm-up on a stream other than the default one.
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            encode(encoder, pieces)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        encode(encoder, pieces)

    def replay() -> None:
        graph.replay()
        torch.cuda.synchronize()

    return replay


def time_batch(encoder: Encoder, pieces: Tensor, seconds: float) -> float:
    """The median of the runs that fit in `seconds`, after one that warms up."""
    run = prepare(encoder, pieces)
    run()
    timings: list[float] = []
    while sum(timings) < seconds:
        start = time.perf_counter()
        run()
        timings.append(time.perf_counter() - start)
    return statistics.median(timings)


def main(folder: Path, device: str, seconds: float) -> None:
    gpu = device == "cuda"
    model = load_model(folder, merge=True).eval()
    encoder = model.encoder.to(device, torch.float16 if gpu else torch.float32)
    lines = Path("tests/cuda/sentences.txt").read_text().splitlines()[: None if gpu else 2]
    sentences = [model.tokenizer.sentence(model.tokenizer.words(line)) for line in lines]
    alone = [torch.tensor([sentence.pieces], device=device) for sentence in sentences]
    full = [pieces.repeat(BATCH_PIECES // pieces.numel() if gpu else 2, 1) for pieces in alone]

    each = seconds / len(lines)
    # A round has each sentence once, as in cuda_speed.
    seconds_per_round = sum(time_batch(encoder, pieces, each) / len(pieces) for pieces in full)
    figures = {
        "device": f"{torch.cuda.get_device_name() if gpu else 'CPU'}, PyTorch {torch.__version__}",
        "pieces_per_second": sum(pieces.numel() for pieces in alone) / seconds_per_round,
        "latency_ms": 1e3 * statistics.median(time_batch(encoder, pieces, each / 4) for pieces in alone),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    with torch.no_grad():
        main(Path(sys.argv[1]), sys.argv[2], float(sys.argv[3]))
