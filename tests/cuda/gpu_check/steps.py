"""The steps, in the order that they run: what would be the greatest loss if time ran out comes first."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from gpu_check.runner import Command, Runner

PASSED = "[  PASSED  ]"
# The kernels in our namespace. The sanitizer reports false out-of-bounds reads inside cuBLAS (NVIDIA's 6196059).
OUR_KERNELS = "kns=_ZN2ht"


@dataclass
class Setup:
    programs: Path
    module: Path
    turing_module: Path
    toolkit: Path  # The folder of nvcc.
    small_model: Path
    # The model to time. It is the small one only if there is no other.
    large_model: Path
    rehearsal: bool
    seconds: float = 2
    batch_sizes: list[int] = field(default_factory=lambda: [2048, 4096, 8192, 32768, 65536])
    kafka_records: int = 200_000

    def models_to_test(self) -> list[Path]:
        """A rehearsal leaves the large model to the CPU, since the emulation is too slow for it."""
        if self.rehearsal:
            return [self.small_model]
        return list(dict.fromkeys([self.small_model, self.large_model]))

    def find_tool(self, name: str) -> str:
        """The name itself if it is nowhere, so that the failure to start it names it."""
        folders = [self.toolkit, self.toolkit.parent / "compute-sanitizer", os.environ["PATH"]]
        return shutil.which(name, path=os.pathsep.join(map(str, folders))) or name


def python_module(name: str, *arguments: str | Path) -> Command:
    return [sys.executable, "-m", f"gpu_check.{name}", *arguments]


def _test(runner: Runner, name: str, command: Command) -> None:
    log = runner.run(name, command, expect=PASSED)
    for line in (log or "").splitlines():
        if "scores differ" in line or " at once" in line:
            runner.say(f"        {line}")


def run_tests(runner: Runner, setup: Setup) -> None:
    programs, module = setup.programs, setup.module
    _test(runner, "operations against the reference", [programs / "test_cuda_operations", module])
    _test(runner, "long, wide and full batches", [programs / "test_cuda_batches", module])
    for model in setup.models_to_test():
        _test(runner, f"{model.name} against the CPU, fp16", [programs / "test_cuda_model", module, model, "fp16"])
        _test(runner, f"{model.name} under full load", [programs / "test_cuda_load", module, model])
    small, last = setup.small_model, setup.models_to_test()[-1]
    _test(runner, f"{small.name} against the CPU, fp32", [programs / "test_cuda_model", module, small, "fp32"])
    command: Command = [programs / "test_cuda_load", module, last, "time-algorithms"]
    _test(runner, f"{last.name} under full load, with timed algorithms", command)


def run_turing(runner: Runner, setup: Setup) -> None:
    """Only attention differs on Turing. cuBLASLt and cuDNN still run their code for the GPU that is there."""
    dump = '"$0" --dump-ptx "$1" | grep -o "mma.sync.aligned.m16n8k[0-9]*" | sort -u | paste -sd " " | sed "s/.*/(&)/"'
    command: Command = ["sh", "-c", dump, setup.find_tool("cuobjdump"), setup.turing_module]
    runner.run("Turing: the PTX has only Turing's products", command, expect="(mma.sync.aligned.m16n8k8)")
    module = setup.module if setup.rehearsal else setup.turing_module
    _test(runner, "Turing: attention", [setup.programs / "test_cuda_operations", module, "attention*"])
    _test(runner, "Turing: long sentences", [setup.programs / "test_cuda_batches", module, "long_sentences"])
    if not setup.rehearsal:
        model = setup.small_model
        _test(runner, f"Turing: {model.name} against the CPU", [setup.programs / "test_cuda_model", module, model])


def run_worker(runner: Runner, setup: Setup) -> None:
    device = ["--device", "cuda", "--set", f"model.module={setup.module}", "--set", "model.cache=0"]
    demo: Command = [setup.programs / "headtail", "demo", "-m", setup.small_model, *device]
    runner.run("headtail demo --device cuda", demo, expect="Avro records went")
    model = setup.models_to_test()[-1]
    command = python_module("kafka_speed", setup.programs, str(setup.kafka_records), "-m", model, *device)
    runner.measure(f"{model.name}: Kafka to Avro", command)


def decoders_of(model: Path) -> list[str]:
    """HIT comes first, since it is genia's default."""
    description = model / "headtail.json"
    if description.exists() and json.loads(description.read_text()).get("merges"):
        return ["hit", "htlinker", "both"]
    return ["auto"]


def run_timing(runner: Runner, setup: Setup) -> None:
    def time(model: Path, decoder: str, detail: str = "", batch_pieces: int = 0, *flags: str) -> None:
        device = setup.module if model in setup.models_to_test() else "cpu"
        arguments = [decoder, str(batch_pieces), str(setup.seconds), *flags]
        runner.measure(f"{model.name}: {decoder}{detail}", [setup.programs / "cuda_speed", model, device, *arguments])

    model = setup.large_model
    decoders = decoders_of(model)
    for decoder in decoders:
        time(model, decoder)
    time_pytorch(runner, setup)
    time(model, decoders[0], ", timed algorithms", 0, "time-algorithms")
    for pieces in setup.batch_sizes:
        time(model, decoders[0], f", batches of {pieces}", pieces)
    if setup.small_model != model:
        time(setup.small_model, decoders_of(setup.small_model)[0])


def time_pytorch(runner: Runner, setup: Setup) -> None:
    missing = [name for name in ("torch", "safetensors", "tokenizers") if not importlib.util.find_spec(name)]
    if missing:
        runner.say(f"not run PyTorch: {sys.executable} lacks {', '.join(missing)}")
        return
    command = python_module(
        "pytorch_speed", setup.large_model, "cpu" if setup.rehearsal else "cuda", str(setup.seconds)
    )
    path = os.pathsep.join(["training", os.environ.get("PYTHONPATH", "")])
    runner.measure(f"{setup.large_model.name}: PyTorch, encoder only", command, {"PYTHONPATH": path})


def run_sanitizers(runner: Runner, setup: Setup) -> None:
    if setup.rehearsal:
        runner.say("not run compute-sanitizer: it starts no program without a driver")
        return
    sanitizer = setup.find_tool("compute-sanitizer")
    if not shutil.which(sanitizer):
        runner.fail("sanitizers", "compute-sanitizer is not installed")
        return
    usage = subprocess.run([sanitizer, "--help"], capture_output=True, text=True, check=False).stdout
    kernels = "--kernel-name" if "--kernel-name" in usage else "--kernel-regex"
    # The libraries make calls that they expect to fail.
    flags = ["--error-exitcode", "1", "--report-api-errors", "no", "--print-limit", "20", kernels, OUR_KERNELS]
    checks = [
        ("memcheck", "operations", "*"),
        ("memcheck", "batches", "*"),
        ("racecheck", "batches", "!full_*"),
        ("racecheck", "operations", "regions*"),
        ("synccheck", "batches", "!full_*"),
        ("synccheck", "operations", "regions*"),
    ]
    for tool, tests, pattern in checks:
        command: Command = [
            sanitizer,
            *flags,
            "--tool",
            tool,
            setup.programs / f"test_cuda_{tests}",
            setup.module,
            pattern,
        ]
        # The sanitizer can end with status 0 when the program never started.
        runner.run(f"{tool}: {tests}", command, expect=PASSED)


STEPS: dict[str, Callable[[Runner, Setup], None]] = {
    "tests": run_tests,
    "turing": run_turing,
    "worker": run_worker,
    "timing": run_timing,
    "sanitizers": run_sanitizers,
}
