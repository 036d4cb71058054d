"""Each family of encoders beside BERT-base: its start, its peak memory, and its pieces for each CPU second.

    python3 bench/encoders/measure.py TEXT [--seconds N] [--program PATH]

The encoders must be in Hugging Face's cache (`hf download ID config.json tokenizer.json model.safetensors`).
Each gets a classifier of zeros, which costs what a trained one does.
"""

import argparse
import json
import os
import struct
import subprocess
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("HF_HOME", Path.home() / ".cache" / "huggingface")) / "hub"
ENCODERS = [
    "google-bert/bert-base-cased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "distilbert/distilbert-base-cased-distilled-squad",
]
HIDDEN = 768


def make_tagger(encoder: str, folder: Path) -> None:
    """The classifier is a second shard, so that the encoder is not copied."""
    repository = CACHE / f"models--{encoder.replace('/', '--')}"
    source = repository / "snapshots" / (repository / "refs" / "main").read_text()
    (folder / "tokenizer.json").symlink_to(source / "tokenizer.json")
    (folder / "encoder.safetensors").symlink_to(source / "model.safetensors")
    config = json.loads((source / "config.json").read_text()) | {"architectures": None, "id2label": {"0": "O"}}
    (folder / "config.json").write_text(json.dumps(config))
    tensors = {
        "classifier.weight": {"dtype": "F32", "shape": [1, HIDDEN], "data_offsets": [0, 4 * HIDDEN]},
        "classifier.bias": {"dtype": "F32", "shape": [1], "data_offsets": [4 * HIDDEN, 4 * HIDDEN + 4]},
    }
    header = json.dumps(tensors).encode()
    (folder / "head.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + bytes(4 * HIDDEN + 4))
    index = {"weight_map": {"encoder": "encoder.safetensors", "classifier": "head.safetensors"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))


def run(*command: str) -> tuple[bytes, float, float]:
    """Its output, its CPU seconds and its peak memory in MB."""
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return output.read(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("text")
    parser.add_argument("--seconds", default="10")
    parser.add_argument("--program", default="build/headtail")
    arguments = parser.parse_args()
    berts_rate = 0.0
    for encoder in ENCODERS:
        with tempfile.TemporaryDirectory() as folder:
            make_tagger(encoder, Path(folder))
            model = ["-m", folder, "--device", "cpu", "--threads", "1"]
            _, start, _ = run(arguments.program, "tag", *model)
            output, _, memory = run(
                arguments.program, "bench", *model, "--json", "--seconds", arguments.seconds, arguments.text
            )
        found = json.loads(output)
        rate = found["pieces_per_second"] * found["seconds"] / found["cpu_seconds"]
        berts_rate = berts_rate or rate
        print(
            f"{encoder}: starts in {start:.2f} CPU s; {memory:.0f} MB; "
            f"{rate:.0f} pieces a CPU s ({rate / berts_rate:.2f} of BERT's)",
            flush=True,
        )


if __name__ == "__main__":
    main()
