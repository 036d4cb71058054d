"""What the two int8 forms of a frozen matrix, native/'s and oneDNN's, have in common."""

from collections.abc import Callable
from typing import Generic, TypeVar

from torch import Tensor

M = TypeVar("M")


def rounded(weight: Tensor, sample: Tensor, most: int) -> tuple[Tensor, Tensor, Tensor]:
    """Whole weights up to `most`, each row's scale, and the factors that smooth inputs which are like `sample`."""
    sizes = sample.float().square().mean(0).sqrt()
    smooth = ((sizes + 0.1 * sizes.mean() + 1e-30) / (weight.square().mean(0).sqrt() + 1e-8)).sqrt()
    smooth /= smooth.mean()
    weight = weight * smooth
    scales = weight.abs().amax(1).clamp(min=1e-20) / most
    return (weight / scales[:, None]).round(), scales, 1 / smooth


class FrozenWeight(Generic[M]):
    """The matrix in int8 for each direction, made when the first values pass that way."""

    def __init__(self, weight: Tensor, make: Callable[[Tensor, Tensor], M]) -> None:
        self._weight, self._make = weight.detach(), make
        self._matrices: dict[bool, M] = {}

    def matrix(self, sample: Tensor, *, backward: bool) -> M:
        if backward not in self._matrices:
            self._matrices[backward] = self._make(self._weight.T if backward else self._weight, sample)
        return self._matrices[backward]
