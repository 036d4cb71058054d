"""Compiles the C files beside this one on first use, and calls them."""

import ctypes
import hashlib
import os
import subprocess
from ctypes import c_bool, c_long, c_void_p
from functools import cache
from pathlib import Path

from torch import Tensor

_FEATURES = ("avx512f", "avx512bw", "avx512vl", "avx512dq", "avx512_vnni", "avx512_bf16")
_FLAGS = ["-O2", "-shared", "-fPIC", "-fopenmp", "-mfma"]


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


@cache
def _library() -> ctypes.CDLL | None:
    here = Path(__file__).parent
    try:
        if not set(_FEATURES) <= set(Path("/proc/cpuinfo").read_text().split()):
            return None
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(here.glob("*.[ch]")))).hexdigest()
        built = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "headtail", f"train-{digest[:16]}.so")
        if not built.exists():
            built.parent.mkdir(parents=True, exist_ok=True)
            partial = built.with_suffix(f".{os.getpid()}")
            features = [f"-m{feature.replace('_', '')}" for feature in _FEATURES]
            command = ["gcc", *_FLAGS, *features, *map(str, here.glob("*.c")), "-lm", "-o", str(partial)]
            subprocess.run(command, check=True, capture_output=True)
            partial.replace(built)
        library = ctypes.CDLL(str(built))
    except (OSError, subprocess.CalledProcessError):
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
