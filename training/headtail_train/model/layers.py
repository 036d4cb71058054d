"""The layers that the encoder and the decoders are made of, each in PyTorch and over the kernels of native/."""

import math
from enum import Enum
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from . import onednn
from .frozen import FrozenWeight
from .native import functions
from .native.products import Int8Matrix

_POOL = 1 << 22


class Arithmetic(Enum):
    FP32 = "fp32"
    BF16 = "bf16"  # PyTorch's autocast, in the encoder
    INT8 = "int8"  # fp32, with frozen matrices in int8
    NATIVE = "native"  # bf16, with frozen matrices in int8


class Part(nn.Module):
    """A module whose forward pass depends on the arithmetic. `Model.compute_in` sets it."""

    arithmetic = Arithmetic.FP32

    @property
    def native(self) -> bool:
        return self.arithmetic is Arithmetic.NATIVE


@cache
def _mask_pool(rate: float, dtype: torch.dtype) -> Tensor:
    kept = torch.rand(2 * _POOL, generator=torch.Generator().manual_seed(0)) >= rate
    return (kept / (1 - rate)).to(dtype)


def _mask(x: Tensor, rate: float) -> Tensor:
    """Drawing a mask costs a CPU as much as a matrix product, so there it is cut from a pool at a random place."""
    if x.device.type != "cpu" or x.numel() > _POOL:
        return functional.dropout(torch.ones_like(x), rate)
    start = int(torch.randint(_POOL, ()))
    return _mask_pool(rate, x.dtype)[start : start + x.numel()].view(x.shape)


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    return x * _mask(x, rate) if training and rate else x


class Linear(Part):
    """A linear layer that is either trained, or frozen with a low-rank adapter beside it."""

    def __init__(self, inputs: int, outputs: int, *, random: bool = True) -> None:
        super().__init__()
        self.weight = nn.Parameter(_uniform(outputs, inputs) if random else torch.zeros(outputs, inputs))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.lora_a: nn.Parameter | None = None  # (rank, inputs)
        self.lora_b: nn.Parameter | None = None  # (outputs, rank)
        self._native_weight: FrozenWeight[Int8Matrix] | None = None
        self._onednn_weight: FrozenWeight[onednn.Matrix] | None = None

    def adapt(self, rank: int) -> None:
        self.lora_a = nn.Parameter(_uniform(rank, self.weight.shape[1]))
        self.lora_b = nn.Parameter(torch.zeros(len(self.weight), rank))

    def merged_weight(self) -> Tensor:
        return self.weight if self.lora_a is None or self.lora_b is None else self.weight + self.lora_b @ self.lora_a

    def forward(self, x: Tensor) -> Tensor:
        frozen = self.lora_a is not None or not any(each.requires_grad for each in (self.weight, self.bias, x))
        if x.numel() and (self.native or (frozen and self.arithmetic is Arithmetic.INT8)):
            rows = x.reshape(-1, x.shape[-1]).contiguous()
            y = self._natively(rows, frozen=frozen) if self.native else self._with_onednn(rows)
            return y.view(*x.shape[:-1], -1)
        y = functional.linear(x, self.weight, self.bias)
        if self.lora_a is None or self.lora_b is None:
            return y
        return y + functional.linear(functional.linear(x, self.lora_a), self.lora_b)

    def _natively(self, x: Tensor, *, frozen: bool) -> Tensor:
        if not frozen:
            return functions.apply(functions.Trained, x, self.weight, self.bias)
        weight = self._native_weight = self._native_weight or FrozenWeight(self.weight, Int8Matrix)
        if self.lora_a is None:
            return weight.matrix(x, backward=False).times(x, None, self.bias)
        return functions.apply(functions.Adapted, x, weight, self.bias, self.lora_a, self.lora_b)

    def _with_onednn(self, x: Tensor) -> Tensor:
        weight = self._onednn_weight = self._onednn_weight or FrozenWeight(self.weight, onednn.Matrix)
        if self.lora_a is None:
            return weight.matrix(x, backward=False).times(x).add_(self.bias)
        return functions.apply(onednn.Adapted, x, weight, self.bias, self.lora_a, self.lora_b)


def _uniform(outputs: int, inputs: int) -> Tensor:
    return torch.empty(outputs, inputs).uniform_(-1, 1) / math.sqrt(inputs)


class AddAndNorm(Part):
    """The layer norm of a residual `x` plus a branch `y`, with dropout on the branch."""

    def __init__(self, width: int, eps: float) -> None:
        super().__init__()
        self.eps = eps
        self.weight = nn.Parameter(torch.ones(width))
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, x: Tensor, y: Tensor, rate: float) -> Tensor:
        if self.native:
            mask = _mask(y, rate) if self.training and rate else None
            return functions.apply(functions.AddAndNorm, x, y, mask, self.weight, self.bias, self.eps)
        total = x + dropout(y, rate, self.training)
        return functional.layer_norm(total, self.weight.shape, self.weight, self.bias, self.eps)


class SelfAttention(Part):
    """From (rows, 3 × hidden) to (rows, hidden). Each sentence has `lengths` rows from `starts`, both on the CPU."""

    def __init__(self, heads: int) -> None:
        super().__init__()
        self.heads = heads

    def forward(self, qkv: Tensor, starts: Tensor, lengths: Tensor) -> Tensor:
        if self.native and qkv.shape[1] % (3 * 16 * self.heads) == 0:
            return functions.apply(functions.Attention, qkv.bfloat16(), starts, lengths, self.heads).to(qkv.dtype)
        steps = torch.arange(int(lengths.max()))
        real = steps < lengths[:, None]
        grid = ((starts[:, None] + steps) * real).to(qkv.device)
        places = real.flatten().nonzero()[:, 0].to(qkv.device)
        padded = qkv.index_select(0, grid.flatten()).view(*grid.shape, 3, self.heads, -1)
        query, key, value = padded.permute(2, 0, 3, 1, 4)
        context = functional.scaled_dot_product_attention(query, key, value, real.to(qkv.device)[:, None, None])
        packed = context.transpose(1, 2).reshape(grid.numel(), -1).index_select(0, places)
        return packed.new_zeros(len(qkv), packed.shape[1]).index_copy(0, grid.flatten()[places], packed)
