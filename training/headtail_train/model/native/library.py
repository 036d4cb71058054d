"""Compiles the C files beside this one on first use, and calls them."""

import ctypes
import hashlib
import os
import subprocess
from ctypes import c_bool, c_long, c_void_p
from functools import cache
from pathlib import Path

from torch import Tensor

from ...progress import say

_FEATURES = ("avx512f", "avx512bw", "avx512vl", "avx512dq", "avx512_vnni", "avx512_bf16")
_FLAGS = ["-O2", "-shared", "-fPIC", "-fopenmp", "-mfma"]
_ERROR_LINES = 8


class Matrix(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("rows", c_long), ("columns", c_long), ("fp32", c_bool))


class Terms(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("bytes", "weights", "row_scales", "column_scales", "offsets")),
        ("int8_words", c_long),
        ("left", c_void_p),
        ("right", c_void_p),
        ("bf16_words", c_long),
        ("left_in_panels", c_bool),
        ("bias", c_void_p),
    )


class Layout(ctypes.Structure):
    _fields_ = (("starts", c_void_p), ("lengths", c_void_p), *((n, c_long) for n in ("sentences", "heads", "size")))


class ResidualNorm(ctypes.Structure):
    _fields_ = (
        ("rows", c_long),
        ("width", c_long),
        *((name, c_void_p) for name in ("mask", "gain", "normal", "inverse_deviation")),
    )


def _cpu_has_features() -> bool:
    cpuinfo = Path("/proc/cpuinfo")
    return cpuinfo.exists() and set(_FEATURES) <= set(cpuinfo.read_text().split())


def _compile() -> Path:
    """The library in the cache, under a name that changes with the sources."""
    here = Path(__file__).parent
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(here.glob("*.[ch]")))).hexdigest()
    built = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "headtail", f"train-{digest[:16]}.so")
    if not built.exists():
        built.parent.mkdir(parents=True, exist_ok=True)
        partial = built.with_suffix(f".{os.getpid()}")
        features = [f"-m{feature.replace('_', '')}" for feature in _FEATURES]
        command = ["gcc", *_FLAGS, *features, *map(str, here.glob("*.c")), "-lm", "-o", str(partial)]
        subprocess.run(command, check=True, capture_output=True, text=True, errors="replace")
        partial.replace(built)
    return built


@cache
def _library() -> ctypes.CDLL | None:
    if not _cpu_has_features():
        return None
    try:
        library = ctypes.CDLL(str(_compile()))
    except (OSError, subprocess.CalledProcessError) as error:
        say("the trainer's kernels for this CPU could not be built, so training uses PyTorch's, which are slower:")
        for line in str(getattr(error, "stderr", None) or error).splitlines()[:_ERROR_LINES]:
            say(f"  {line}")
        return None
    library.attention.restype = c_bool
    return library


def available() -> bool:
    """False on another CPU, or without GCC."""
    return _library() is not None


def address(tensor: Tensor | None) -> int | None:
    assert tensor is None or tensor.is_contiguous()
    return None if tensor is None else tensor.data_ptr()


def call(name: str, *arguments: Tensor | ctypes.Structure | ctypes.c_float | c_long | None) -> object:
    """Tensors and structures are passed by address."""
    passed = [
        c_void_p(address(a)) if isinstance(a, Tensor) else ctypes.byref(a) if isinstance(a, ctypes.Structure) else a
        for a in arguments
    ]
    return getattr(_library(), name)(*passed)
