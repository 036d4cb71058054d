"""Where a model runs, and in what arithmetic."""

import ctypes

import torch

from ..errors import InputError
from . import onednn
from .layers import Arithmetic
from .model import Model
from .native import library

_WIDTHS = ("hidden_size", "intermediate_size", "embedding_size")
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # glibc's mallopt parameters


def place(model: Model, device: str) -> str:
    """Moves the model to `device` ("auto" is a GPU if there is one) in its fastest arithmetic, and says which."""
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        model.to(device)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"PyTorch cannot use the device {device!r}: {str(error).splitlines()[0]}") from None
    model.compute_in(_fastest(model))
    if model.arithmetic in (Arithmetic.NATIVE, Arithmetic.INT8):
        _keep_freed_memory()
    torch.set_flush_denormal(True)
    return f"{device} ({model.arithmetic.value})"


def _fastest(model: Model) -> Arithmetic:
    if model.device.type == "cuda":
        return Arithmetic.BF16 if torch.cuda.is_bf16_supported(including_emulation=False) else Arithmetic.FP32
    if model.device.type != "cpu":
        return Arithmetic.FP32
    whole_panels = all(model.encoder.config.get(size, 0) % 32 == 0 for size in _WIDTHS)
    if whole_panels and library.available():
        return Arithmetic.NATIVE
    frozen = any(not layer.qkv.weight.requires_grad for layer in model.encoder.each_layer())
    return Arithmetic.INT8 if frozen and onednn.available() else Arithmetic.FP32


def _keep_freed_memory() -> None:
    """Otherwise every step gives its activations back to the system, and the next one faults them in again."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_TRIM_THRESHOLD, 2**31 - 1)
        mallopt(_MMAP_THRESHOLD, 2**25)
