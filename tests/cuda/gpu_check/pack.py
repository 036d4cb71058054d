"""What goes to a borrowed machine: the programs, their libraries, and the repository with only one of its models."""

import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

from gpu_check.runner import StoppedError

CARRIED = Path("build-carried")
SMALL_MODEL = Path("models/genia-small")
MAX_BYTES = 64 << 20
# The module is compiled on the other machine, and needs that machine's own C and C++ runtimes.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|gcc_s|stdc\+\+))\.so")
# DT_RPATH, unlike DT_RUNPATH, also holds for the libraries that a library needs.
LINKER_FLAGS = "-Wl,--disable-new-dtags,-rpath,'$ORIGIN/../lib'"


def libraries_of(program: Path) -> dict[str, Path]:
    """By the names that the loader looks for."""
    listing = subprocess.run(["ldd", program], check=True, capture_output=True, text=True).stdout
    found = re.findall(r"^\s*(\S+) => (/.*) \(0x", listing, re.MULTILINE)
    return {name: Path(path) for name, path in found if not SYSTEM_LIBRARY.match(Path(name).name)}


def programs_in(build: Path) -> list[Path]:
    tests = (build / "tests" / "cuda").iterdir()
    return [build / "headtail", *(path for path in tests if path.is_file() and os.access(path, os.X_OK))]


def gather_programs(build: Path, carried: Path) -> None:
    """Copies, because links do not survive every way of moving a folder."""
    shutil.rmtree(carried, ignore_errors=True)
    (carried / "bin").mkdir(parents=True)
    (carried / "lib").mkdir()
    libraries: dict[str, Path] = {}
    for program in programs_in(build):
        shutil.copy(program, carried / "bin")
        libraries |= libraries_of(program)
    for name, path in libraries.items():
        shutil.copy(path, carried / "lib" / name)


def is_needed(path: Path) -> bool:
    in_a_model = path.parts[0] == "models" and len(path.parts) > 2
    return not in_a_model or path.is_relative_to(SMALL_MODEL)


def source_files() -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split("\0")[:-1]
    return [path for path in map(Path, names) if is_needed(path) and path.is_file()]


def write_upload(upload: Path) -> int:
    """Returns the size before compression, which is what a tool that copies the folder would send."""
    files = source_files() + sorted(path for path in CARRIED.rglob("*") if path.is_file())
    size = sum(path.stat().st_size for path in files)
    if size > MAX_BYTES:
        largest = ", ".join(map(str, sorted(files, key=lambda path: -path.stat().st_size)[:3]))
        raise StoppedError(f"the files to take along are {size / 2**20:.1f} MiB, over 64; the largest are {largest}")
    with tarfile.open(upload, "w:gz", compresslevel=1, dereference=True) as archive:
        for path in files:
            archive.add(path, f"headtail/{path}")
    return size
