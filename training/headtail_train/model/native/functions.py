"""The kernels as differentiable functions."""

from ctypes import c_float, c_long
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from ..frozen import FrozenWeight
from .library import Layout, ResidualNorm, address, call
from .products import Int8Matrix, columns, product, rows, transposed


def apply(function: type[Function], *arguments: object) -> Tensor:
    """`function.apply`, with a type."""
    untyped: Any = function
    result: Tensor = untyped.apply(*arguments)
    return result


class Trained(Function):
    """x × weightᵀ + bias, in bf16."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return product(rows(x), transposed(weight), x.dtype, bias)

    @staticmethod
    def backward(ctx: Any, *given: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        (x, weight), gradient = ctx.saved_tensors, given[0].contiguous()
        turned = columns(gradient)
        of_bias = product(rows(torch.ones(1, len(x))), turned, torch.float32)[0]
        return product(rows(gradient), columns(weight), x.dtype), product(turned, columns(x), torch.float32), of_bias


class Adapted(Function):
    """x × (weight + b × a)ᵀ + bias, with the frozen weight in int8."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: FrozenWeight[Int8Matrix], bias: Tensor, a: Tensor, b: Tensor) -> Tensor:
        low = product(rows(x), transposed(a), torch.bfloat16)
        ctx.weight = weight
        ctx.save_for_backward(x, low, a, b)
        return weight.matrix(x, backward=False).times(x, (rows(low), transposed(b)), bias)

    @staticmethod
    def backward(ctx: Any, *given: Tensor) -> tuple[Tensor | None, None, None, Tensor, Tensor]:
        (x, low, a, b), gradient = ctx.saved_tensors, given[0].contiguous()
        of_low = product(rows(gradient), columns(b), torch.bfloat16)
        of_x = None
        if ctx.needs_input_grad[0]:
            of_x = ctx.weight.matrix(gradient, backward=True).times(gradient, (rows(of_low), columns(a)))
        of_a = product(columns(of_low), columns(x), torch.float32)
        return of_x, None, None, of_a, product(columns(low), columns(gradient), torch.float32).T.contiguous()


class Attention(Function):
    """From (rows, 3 × hidden) to (rows, hidden) in bf16. Rows that are in no sentence come out as zero."""

    @staticmethod
    def forward(ctx: Any, qkv: Tensor, starts: Tensor, lengths: Tensor, heads: int) -> Tensor:
        ctx.layout = Layout(address(starts), address(lengths), len(starts), heads, qkv.shape[1] // 3 // heads)
        ctx.save_for_backward(qkv, starts, lengths)
        return _attention(ctx.layout, qkv, None, qkv.new_zeros(len(qkv), qkv.shape[1] // 3))

    @staticmethod
    def backward(ctx: Any, *given: Tensor) -> tuple[Tensor, None, None, None]:
        qkv = ctx.saved_tensors[0]
        return _attention(ctx.layout, qkv, given[0].contiguous(), torch.zeros_like(qkv)), None, None, None


def _attention(layout: Layout, qkv: Tensor, gradient: Tensor | None, out: Tensor) -> Tensor:
    if not call("attention", layout, qkv, gradient, out):
        raise MemoryError
    return out


class Gelu(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.save_for_backward(x)
        out = torch.empty_like(x)
        call("gelu", x, None, out, c_long(x.numel()))
        return out

    @staticmethod
    def backward(ctx: Any, *given: Tensor) -> Tensor:
        out = torch.empty_like(ctx.saved_tensors[0])
        call("gelu", ctx.saved_tensors[0], given[0].contiguous(), out, c_long(out.numel()))
        return out


class AddAndNorm(Function):
    """norm(x + y × mask), over (rows, width) in bf16."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, y: Tensor, mask: Tensor | None, gain: Tensor, bias: Tensor, eps: float) -> Tensor:
        kept = (mask, gain, torch.empty_like(x), torch.empty(len(x)))
        ctx.norm = ResidualNorm(*x.shape, *map(address, kept))
        ctx.save_for_backward(*kept)
        out = torch.empty_like(x)
        call("add_and_norm", ctx.norm, x, y, bias, c_float(eps), out)
        return out

    @staticmethod
    def backward(ctx: Any, *given: Tensor) -> tuple[Tensor, Tensor, None, Tensor, Tensor, None]:
        gradient, gain = given[0].contiguous(), ctx.saved_tensors[1]
        of_x, of_y, of_gain, of_bias = (torch.empty_like(like) for like in (gradient, gradient, gain, gain))
        call("add_and_norm_gradient", ctx.norm, gradient, of_x, of_y, of_gain.zero_(), of_bias.zero_())
        return of_x, of_y, None, of_gain, of_bias, None
