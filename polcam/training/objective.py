"""What a method brings to the one trainer."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from polcam.sensor.layout import Array
from polcam.training.examples import Example, photograph
from polcam.training.recipe import Recipe

_NOISE = 0.03  # no frame is nearer to the truth than this, so nearer is no gain


class Objective:
    """It is pickled for the processes that make batches."""

    BATCH: Any  # a named tuple of tensors whose first is the network's input
    ENCODING: int  # the version of that input
    PHOTOSITES: int  # across one of its pixels

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    def shoot(self, rng: Generator, scene: Array, size: int, training: bool) -> tuple[Array, ...]:
        """One example's part of a batch, from a crop of a scene."""
        return self.encode(photograph(rng, scene, size), rng if training else None)

    def encode(self, example: Example, rng: Generator | None) -> tuple[Array, ...]:
        """The same from a clipped frame. There is no `rng` in validation, so no augmentation."""
        raise NotImplementedError

    def loss(self, output: Tensor, batch: Any) -> Tensor:
        raise NotImplementedError

    def figures(self, output: Tensor, batch: Any) -> dict[str, float]:
        """How a batch of one compares with the same frame left clipped."""
        raise NotImplementedError

    def stack(self, examples: Sequence[tuple[Array, ...]]) -> Any:
        features, *rest = (torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True))
        return self.BATCH(features.contiguous(memory_format=torch.channels_last), *rest)


def gain_db(before: float, after: float) -> float:
    """From root mean square errors of the logarithm."""
    return 20 * math.log10(math.hypot(before, _NOISE) / math.hypot(after, _NOISE))
