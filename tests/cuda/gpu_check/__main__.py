"""Builds the CUDA module, then tests and times it on a GPU. It needs no network, and goes on after a failure."""

import argparse
import math
import os
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

from gpu_check import build, pack
from gpu_check.runner import Runner, StoppedError
from gpu_check.steps import STEPS, Setup, python_module

ROOT = Path(__file__).resolve().parents[3]
DEADLINE = 540
LONG_DEADLINE = 7200
# The emulation would take half an hour over genia-small.
REHEARSAL_MODEL = Path("tests/fixtures/0.1.0/model")


def step_names(text: str) -> list[str]:
    names = text.split(",")
    for name in names:
        if name not in STEPS:
            raise argparse.ArgumentTypeError(f'there is no step "{name}"; the steps are {", ".join(STEPS)}')
    return names


def seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def model_folder(text: str) -> Path:
    if not (Path(text) / "config.json").is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a model's folder")
    return Path(text).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/gpu-check", description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, default=ROOT / build.BUILD, metavar="FOLDER", help="for the archive of logs and figures")
    add("--deadline", type=seconds, metavar="SECONDS", help=f"stop and fail after this long; {DEADLINE} by default")
    add("--only", type=step_names, default=list(STEPS), metavar="STEP,...", help=f"of {', '.join(STEPS)}")
    add("--model", type=model_folder, metavar="FOLDER", help="test and time only this model")
    add("--rehearse", action="store_true", help="with no GPU: test on the emulation, and time the CPU")
    add("--pack", action="store_true", help="only build the programs, and gather what a borrowed machine needs")
    add("-D", dest="settings", action="append", default=[], metavar="NAME=VALUE", help="a CMake setting for the module")
    options = parser.parse_args()
    options.out = options.out.resolve()
    if options.deadline is None:
        options.deadline = LONG_DEADLINE if options.rehearse or options.pack else DEADLINE
    return options


def pack_upload(runner: Runner) -> None:
    build.build_programs(runner)
    upload = runner.archive.with_name("upload.tar.gz")
    size = pack.write_upload(upload)
    runner.say(f"Take along {upload}: {upload.stat().st_size / 2**20:.1f} MiB, and {size / 2**20:.1f} MiB unpacked.")


def make_large_model(runner: Runner) -> Path:
    folder = build.BUILD / "base-shaped"
    if (
        runner.run("widen genia-small to BERT-base's shape", python_module("base_shaped", pack.SMALL_MODEL, folder))
        is None
    ):
        return pack.SMALL_MODEL
    return folder


def prepare(runner: Runner, options: argparse.Namespace) -> Setup:
    nvcc = build.find_nvcc()
    if options.rehearse:
        runner.say("This is a rehearsal: the device is emulated, and no figure is a GPU's.")
    build.build_modules(runner, nvcc, options.rehearse, [f"-D{setting}" for setting in options.settings])
    if not build.programs_were_carried_here():
        build.build_programs(runner)
    modules = build.MODULE_BUILD.resolve()
    setup = Setup(
        programs=pack.CARRIED / "bin",
        module=modules / ("emulated.so" if options.rehearse else "libheadtail-cuda.so"),
        turing_module=modules / "turing.so",
        toolkit=nvcc.resolve().parent,
        small_model=options.model or (REHEARSAL_MODEL if options.rehearse else pack.SMALL_MODEL),
        large_model=options.model or make_large_model(runner),
        rehearsal=options.rehearse,
    )
    if options.rehearse:
        setup.seconds, setup.batch_sizes, setup.kafka_records = 0.1, [512], 32
    return setup


def check(runner: Runner, setup: Setup, only: Sequence[str]) -> None:
    for name, step in STEPS.items():
        if name in only:
            runner.say(f"== {name}")
            step(runner, setup)


def stop_on_signal(number: int, _frame: object) -> None:
    raise StoppedError(f"received {signal.Signals(number).name}")


def report(runner: Runner, work: Callable[[], None]) -> int:
    """Does the work and writes the archive, however the work ends. Returns the exit status."""
    stopped = True
    try:
        work()
        stopped = False
    except StoppedError as error:
        runner.say(f"STOPPED: {error}")
    except Exception:
        runner.say(f"STOPPED: {traceback.format_exc()}")
    if runner.failures:
        runner.say(f"Failed: {'; '.join(runner.failures)}")
    passed = not stopped and not runner.failures
    runner.say(
        f"{'Passed' if passed else 'Did not pass'}, in {runner.elapsed():.0f} s. The logs are in {runner.archive}"
    )
    runner.write_archive()
    return 0 if passed else 1


def main() -> int:
    options = parse_arguments()
    os.chdir(ROOT)
    logs = tempfile.TemporaryDirectory(prefix="gpu-check-")
    try:
        runner = Runner(options.out, Path(logs.name), options.deadline)
        runner.write_archive()
    except OSError as error:
        sys.exit(f"gpu-check: cannot write {error.filename}: {error.strerror}")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, stop_on_signal)
    with logs:
        if options.pack:
            return report(runner, lambda: pack_upload(runner))
        return report(runner, lambda: check(runner, prepare(runner, options), options.only))


if __name__ == "__main__":
    sys.exit(main())
