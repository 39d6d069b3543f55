"""Training batches: scenes cropped, exposed until they clip, and recorded by the virtual camera."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from cachetools import FIFOCache
from numpy.random import Generator, default_rng
from torch import Tensor

from polcam.polarimetry.clipping import solve_clipped
from polcam.sensor.layout import UNIT_COLOURS, Array
from polcam.simulation.camera import VirtualCamera
from polcam.simulation.textures import log_uniform
from polcam.snapshot.encoding import encode
from polcam.training.recipe import Recipe
from polcam.training.scenes import make_scene
from polcam.training.views import Source

CEILING = 128.0  # times white; a sun's true level cannot be told from its outline
_MARGIN = 1.25  # a scene's side over its crops'
_POOL_BATCHES = 10  # scenes in use at a time, in batches' worth
_STEP, _SCENE, _VALIDATION = range(3)  # keep the random streams apart


class Batch(NamedTuple):
    """Each is (batch, channels, rows, columns); past `features`, the channels are the planes."""

    features: Tensor
    solved: Tensor  # what physics gives, with white at 1
    truth: Tensor  # the light without noise or clipping; NaN where it is not known
    clipped: Tensor


def photograph(rng: Generator, scene: Array, size: int) -> tuple[Array, Array, Array, Array]:
    """One example, in the order of `Batch`, from a random crop of a scene."""
    top, left = rng.integers(scene.shape[1] - size + 1, size=2)
    crop = scene[:, top : top + size, left : left + size]
    gain_db = rng.uniform(0, 24) if rng.random() < 0.3 else 0.0
    camera = VirtualCamera(int(rng.choice([6, 8, 12], p=[0.12, 0.53, 0.35])), gain_db)
    # Mirroring leaves S2 as it is, so the network sees both handednesses, as makers' may differ.
    light = camera.sample(crop[:, :, :: rng.choice([-1, 1])])
    # Frames come with and without white balance, and no two polarizers pass quite the same light.
    colours = np.array([log_uniform(rng, 0.5, 1.4), 1, log_uniform(rng, 0.5, 1.4)])
    colours **= 0.2 if rng.random() < 0.3 else 1
    mismatch = 1 + rng.normal(0, 0.012 * rng.random(), (4, 4))
    light *= (colours[list(UNIT_COLOURS), None] * mismatch).astype(np.float32)[..., None, None]

    kind = rng.random()
    low, high = (0.03, 0.55) if kind < 0.86 else (0.004, 0.03) if kind < 0.93 else (0.55, 0.95)
    white = float(np.quantile(light[:, :, ::3, ::3].max(1), 1 - log_uniform(rng, low, high)))
    light *= 1 / max(white, 1e-12)
    codes = camera.record(light * 10 ** (-gain_db / 20), rng)
    clipped = codes == camera.top_code
    solved = solve_clipped(codes.astype(np.float32) / camera.top_code, clipped)
    # One factor for a unit's four angles keeps their polarization.
    light *= CEILING / np.maximum(light.max(1, keepdims=True), CEILING)
    planes = (16, *light.shape[2:])
    return (
        encode(solved, clipped),
        solved.reshape(planes),
        light.reshape(planes),
        clipped.reshape(planes),
    )


def _stack(examples: Sequence[tuple[Array, Array, Array, Array]]) -> Batch:
    features, *rest = (torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True))
    return Batch(features.contiguous(memory_format=torch.channels_last), *rest)


class SimulatedBatches(torch.utils.data.Dataset[Batch]):
    """The batch of each step, which depends on the recipe, the images and the step alone.

    Making a scene costs more than learning from it, so each is photographed several times: steps
    draw from a window that slides along an endless numbered series, one series for each worker.
    """

    def __init__(self, recipe: Recipe, sources: Sequence[Source]) -> None:
        self.recipe, self.sources = recipe, sources
        self._pools: list[FIFOCache[tuple[int, int], Array]] = [
            FIFOCache(2 * _POOL_BATCHES * crops.count) for crops in recipe.crops
        ]

    def __getitem__(self, step: int) -> Batch:
        recipe = self.recipe
        rng = default_rng([recipe.seed, _STEP, step])
        turn, rank = divmod(step, max(recipe.workers, 1))
        shares = _odds([crops.share for crops in recipe.crops])
        which = int(rng.choice(len(shares), p=shares))
        crops = recipe.crops[which]
        first = int(turn * shares[which] * crops.count / recipe.reuse)
        numbers = first + rng.choice(_POOL_BATCHES * crops.count, crops.count, replace=False)
        return _stack(
            [photograph(rng, self._scene(which, rank, int(n)), crops.size) for n in numbers]
        )

    def _scene(self, which: int, rank: int, number: int) -> Array:
        pool, kinds = self._pools[which], self.recipe.scenes
        if (rank, number) not in pool:
            rng = default_rng([self.recipe.seed, _SCENE, which, rank, number])
            kind = list(kinds)[rng.choice(len(kinds), p=_odds(list(kinds.values())))]
            side = int(self.recipe.crops[which].size * _MARGIN)
            pool[rank, number] = make_scene(rng, kind, self.sources, side)
        return pool[rank, number]


def validation_batches(recipe: Recipe, sources: Sequence[Source]) -> dict[str, list[Batch]]:
    """Fixed examples of each kind of scene, from images and seeds that training never uses."""
    size = recipe.validation.size
    batches: dict[str, list[Batch]] = {kind: [] for kind in recipe.scenes}
    for kind, examples in batches.items():
        for number in range(recipe.validation.count):
            rng = default_rng([0, _VALIDATION, number, *kind.encode()])
            examples.append(_stack([photograph(rng, make_scene(rng, kind, sources, size), size)]))
    return batches


def _odds(shares: Sequence[float]) -> Array:
    return np.array(shares) / sum(shares)
