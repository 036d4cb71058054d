"""Frozen matrices in int8 through the oneDNN inside PyTorch, for the x86 CPUs that native/ does not run on."""

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from .frozen import FrozenWeight, rounded

# Without VNNI, two products of a byte and a weight are added in 16 bits, which larger weights would overflow.
_MOST_WEIGHT = 63
_ZERO = 128


class Matrix:
    """A frozen (outputs, inputs) matrix, smoothed for inputs that are like `sample`."""

    def __init__(self, weight: Tensor, sample: Tensor) -> None:
        whole, scales, self._factors = rounded(weight, sample, _MOST_WEIGHT)
        packed = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8).contiguous(), list(sample.shape))
        self._weight = (packed, scales, torch.zeros(len(weight), dtype=torch.long))

    def times(self, x: Tensor) -> Tensor:
        """x × weightᵀ. Each row of x is rounded with a scale of its own."""
        x = x * self._factors
        scales = torch.maximum(x.amax(1), -x.amin(1)).clamp(min=1e-20)[:, None] / 127
        whole = x.mul_(1 / scales).add_(_ZERO + 0.5).to(torch.uint8)
        plain_fp32 = (None, 1.0, 0, torch.float32, "none", (), "")  # no bias, rounding or activation
        out: Tensor = torch.ops.onednn.qlinear_pointwise(whole, 1.0, _ZERO, *self._weight, *plain_fp32)
        return out.mul_(scales)


@cache
def available() -> bool:
    """PyTorch makes no promise about these operators, so they are tried, on the largest values that they will meet."""
    if torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return False
    ones = torch.ones(32, 32)
    try:
        return torch.allclose(Matrix(ones, ones).times(ones), ones @ ones, rtol=1e-3)
    except (AttributeError, RuntimeError):
        return False


class Adapted(Function):
    """x × (weight + b × a)ᵀ + bias, with the frozen weight in int8."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: FrozenWeight[Matrix], bias: Tensor, a: Tensor, b: Tensor) -> Tensor:
        low = x @ a.T
        ctx.weight = weight
        ctx.save_for_backward(x, low, a, b)
        return weight.matrix(x, backward=False).times(x).addmm_(low, b.T).add_(bias)

    @staticmethod
    def backward(ctx: Any, *given: Tensor) -> tuple[Tensor | None, None, None, Tensor, Tensor]:
        (x, low, a, b), gradient = ctx.saved_tensors, given[0].contiguous()
        of_low, of_x = gradient @ b, None
        if ctx.needs_input_grad[0]:
            of_x = ctx.weight.matrix(gradient, backward=True).times(gradient).addmm_(of_low, a)
        return of_x, None, None, of_low.T @ x, (low.T @ gradient).T.contiguous()
