"""Matrix products over product.c. Operands are contiguous, in fp32 or bf16."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..frozen import rounded
from .library import Matrix, Terms, address, call


def _matrix(x: Tensor) -> Matrix:
    assert x.dtype in (torch.float32, torch.bfloat16)
    return Matrix(address(x), x.shape[0], x.shape[1], x.dtype == torch.float32)


def _up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


@dataclass
class Packed:
    """One side of a product, in bf16: `size` rows or columns of the result, each `words` pairs deep."""

    data: Tensor
    size: int
    words: int
    in_panels: bool


def _packed(function: str, x: Tensor, size: int, depth: int) -> Packed:
    words = _up(depth, 16) // 2
    if function == "pack_rows" and x.dtype == torch.bfloat16 and size % 8 == 0 and depth % 16 == 0:
        return Packed(x, size, words, False)
    data = torch.empty(_up(size, 32) * words, dtype=torch.int32)
    call(function, _matrix(x), data)
    return Packed(data, size, words, function != "pack_rows")


def rows(x: Tensor) -> Packed:
    """x, as the left side."""
    return _packed("pack_rows", x, x.shape[0], x.shape[1])


def columns(x: Tensor) -> Packed:
    """x as the right side, or its transpose as the left."""
    return _packed("pack_columns", x, x.shape[1], x.shape[0])


def transposed(x: Tensor) -> Packed:
    """The transpose of x, as the right side."""
    return _packed("pack_transposed", x, x.shape[0], x.shape[1])


def _terms(sides: tuple[Packed, Packed] | None, bias: Tensor | None) -> Terms:
    terms = Terms(bias=address(bias))
    if sides:
        terms.left, terms.right = address(sides[0].data), address(sides[1].data)
        terms.bf16_words, terms.left_in_panels = sides[0].words, sides[0].in_panels
    return terms


def product(left: Packed, right: Packed, dtype: torch.dtype, bias: Tensor | None = None) -> Tensor:
    out = torch.empty(left.size, right.size, dtype=dtype)
    call("product", _terms((left, right), bias), _matrix(out))
    return out


class Int8Matrix:
    """A frozen (outputs, inputs) matrix, both multiples of 32, smoothed for inputs that are like `sample`."""

    def __init__(self, weight: Tensor, sample: Tensor) -> None:
        whole, self.scales, self.factors = rounded(weight, sample, 127)
        self.offsets = (-128 * whole.sum(1)).int()
        self.panels = whole.to(torch.int8).reshape(len(weight) // 32, 32, -1, 4).transpose(1, 2).contiguous()

    def times(self, x: Tensor, plus: tuple[Packed, Packed] | None, bias: Tensor | None = None) -> Tensor:
        """x × weightᵀ, plus the product of a pair, plus a bias."""
        whole, scales = torch.empty(_up(len(x), 8), x.shape[1], dtype=torch.uint8), torch.empty(_up(len(x), 8))
        call("quantise_rows", _matrix(x), self.factors, whole, scales)
        terms = _terms(plus, bias)
        terms.bytes, terms.weights, terms.int8_words = address(whole), address(self.panels), x.shape[1] // 4
        terms.row_scales, terms.column_scales = address(scales), address(self.scales)
        terms.offsets = address(self.offsets)
        out = torch.empty(len(x), len(self.scales), dtype=x.dtype)
        call("product", terms, _matrix(out))
        return out
