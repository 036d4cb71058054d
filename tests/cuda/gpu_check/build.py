"""Builds the programs, which need many libraries and no toolkit, and the module, which needs only the toolkit."""

import os
import shutil
from pathlib import Path

from gpu_check import pack
from gpu_check.runner import Command, Runner, StoppedError

BUILD = Path("build-gpu")
PROGRAMS_BUILD = BUILD / "programs"
MODULE_BUILD = BUILD / "module"


def find_nvcc() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "headtail-dev" / "cuda"
    places = [
        os.environ.get("CUDACXX", "nvcc"),
        "/usr/local/cuda/bin/nvcc",
        cache / "13/bin/nvcc",
        cache / "12/bin/nvcc",
    ]
    for place in places:
        if found := shutil.which(str(place)):
            return Path(found)
    raise StoppedError("there is no nvcc; install CUDA 12 or 13, or set CUDACXX")


def find_architectures(runner: Runner) -> str:
    query = ["nvidia-smi", "--query-gpu=compute_cap,name,driver_version,memory.total", "--format=csv,noheader"]
    log = runner.run("find the GPU", query)
    if not log:
        raise StoppedError("nvidia-smi sees no GPU; --rehearse needs none")
    runner.say(f"        {log.strip()}")
    return ";".join(sorted({line.split(",")[0].replace(".", "") for line in log.splitlines() if "," in line}))


def _cmake(runner: Runner, what: str, source: str, build: Path, settings: list[str], targets: list[str]) -> None:
    generator = ["-G", "Ninja"] if shutil.which("ninja") else []
    jobs = str(len(os.sched_getaffinity(0)))
    commands: dict[str, Command] = {
        f"configure {what}": ["cmake", "-S", source, "-B", build, *generator, *settings],
        f"build {what}": ["cmake", "--build", build, "--parallel", jobs, "--target", *targets],
    }
    for name, command in commands.items():
        if runner.run(name, command, share=1) is None:
            raise StoppedError(f"could not {name}")


def build_programs(runner: Runner) -> None:
    settings = ["-DHEADTAIL_TESTS=ON", f"-DCMAKE_EXE_LINKER_FLAGS={pack.LINKER_FLAGS}"]
    _cmake(runner, "the programs", ".", PROGRAMS_BUILD, settings, ["headtail", "cuda_tests"])
    pack.gather_programs(PROGRAMS_BUILD, pack.CARRIED)


def programs_were_carried_here() -> bool:
    return pack.CARRIED.is_dir() and not PROGRAMS_BUILD.is_dir()


def build_modules(runner: Runner, nvcc: Path, rehearse: bool, user_settings: list[str]) -> None:
    architectures = "90" if rehearse else find_architectures(runner)
    settings = [f"-DCMAKE_CUDA_COMPILER={nvcc}", f"-DCMAKE_CUDA_ARCHITECTURES={architectures}", *user_settings]
    targets = ["headtail-cuda", "turing", *(["emulated"] if rehearse else [])]
    _cmake(runner, "the module", "tests/cuda/gpu_check", MODULE_BUILD, settings, targets)
