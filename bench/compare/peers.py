"""The peers, each running an encoder alone on pieces that are already tokenized, sorted and padded."""

import json
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Batch = list[list[int]]
Runner = Callable[[list[Batch]], Any]  # Runs every batch, and returns the states of one of them.

_padded: dict[int, tuple[Batch, tuple[NDArray[np.int32], NDArray[np.int32]]]] = {}


def padded(batch: Batch) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Ids and a mask. They are remembered, so that a timed run does not pay for making them."""
    if id(batch) not in _padded:
        ids = np.zeros((len(batch), max(map(len, batch))), np.int32)
        mask = np.zeros_like(ids)
        for row, pieces in enumerate(batch):
            ids[row, : len(pieces)], mask[row, : len(pieces)] = pieces, 1
        _padded[id(batch)] = batch, (ids, mask)
    return _padded[id(batch)][1]


def _on_streams(run_one: Callable[[Batch], Any], streams: int) -> Runner:
    pool = ThreadPoolExecutor(streams)

    def run(batches: list[Batch]) -> Any:
        states = None
        for states in map(run_one, batches) if streams == 1 else pool.map(run_one, batches):  # noqa: B007
            pass
        return states

    return run


def _onnxruntime(file: str, folder: Path, threads: int, streams: int) -> Runner:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads // streams
    session = onnxruntime.InferenceSession(folder / file, options, providers=["CPUExecutionProvider"])
    return _on_streams(
        lambda batch: session.run(None, dict(zip(("ids", "mask"), padded(batch), strict=True)))[0], streams
    )


def _openvino(file: str, settings: dict[str, Any], folder: Path, threads: int, streams: int) -> Runner:
    import openvino

    settings = settings | {"INFERENCE_NUM_THREADS": threads, "NUM_STREAMS": streams}
    compiled = openvino.Core().compile_model(folder / file, "CPU", settings)
    if streams == 1:
        request = compiled.create_infer_request()
        return _on_streams(lambda batch: request.infer(padded(batch), share_inputs=True, share_outputs=True)[0], 1)
    queue = openvino.AsyncInferQueue(compiled, 2 * streams)

    def run(batches: list[Batch]) -> Any:
        for batch in batches:
            queue.start_async(padded(batch), share_inputs=True)
        queue.wait_all()
        return queue[0].get_output_tensor().data

    return run


def _ctranslate2(folder: Path, threads: int, streams: int) -> Runner:
    import ctranslate2

    encoder = ctranslate2.Encoder(
        str(folder / "ctranslate2"), compute_type="int8", inter_threads=streams, intra_threads=threads // streams
    )
    return _on_streams(lambda batch: encoder.forward_batch(batch).last_hidden_state, streams)


# "PEER: VARIANT"
VARIANTS: dict[str, Callable[[Path, int, int], Runner]] = {
    "ONNX Runtime: QAttention": partial(_onnxruntime, "attention.onnx"),
    "ONNX Runtime: MultiHeadAttention": partial(_onnxruntime, "multi-head.onnx"),
    "OpenVINO: static": partial(_openvino, "static.xml", {}),  # With bf16 between products, where the CPU has it.
    "OpenVINO: static, fp32 between": partial(_openvino, "static.xml", {"INFERENCE_PRECISION_HINT": "f32"}),
    "OpenVINO: dynamic": partial(
        _openvino, "dynamic.xml", {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": 128}
    ),
    "CTranslate2: int8": _ctranslate2,
}


def start(variant: str, folder: Path, threads: int, streams: int) -> Runner:
    """`threads` are divided among `streams`, each of which has a batch of its own."""
    return VARIANTS[variant](folder, threads, streams)


def serve(folder: Path) -> None:
    """Answers each line, [variant, streams, batch, sentences, pause], with seconds: of all, or with a pause of each."""
    pieces = json.loads((folder / "pieces.json").read_text())
    started = cache(lambda variant, streams: start(variant, folder, len(os.sched_getaffinity(0)), streams))
    for line in sys.stdin:
        variant, streams, size, sample, pause = json.loads(line)
        run, times = started(variant, streams), []
        batches = [[pieces[index] for index in sample[at : at + size]] for at in range(0, len(sample), size)]
        for batch in batches:
            padded(batch)
        for part in [[batch] for batch in batches] if pause else [batches]:
            time.sleep(pause)
            begun = time.perf_counter()
            run(part)
            times.append(time.perf_counter() - begun)
        time.sleep(0.1)  # Its threads go on spinning for a while, which must not fall in another's turn.
        print(json.dumps(times), flush=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
