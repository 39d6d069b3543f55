"""Training batches, from simulated scenes and from the user's captures."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from cachetools import FIFOCache
from numpy.random import default_rng

from polcam.sensor.layout import Array
from polcam.training.captures import Capture
from polcam.training.objective import Objective
from polcam.training.scenes import make_scene
from polcam.training.views import Source

_MARGIN = 1.25  # a scene's side over its crops'
_POOL_BATCHES = 10  # scenes in use at a time, in batches' worth
_STEP, _SCENE, _VALIDATION = range(3)  # keep the random streams apart


class Batches(torch.utils.data.Dataset[Any]):
    """The batch of each step, which depends on the recipe, the data, the step and the rank alone.

    Making a scene costs more than learning from it, so each is photographed several times: steps
    draw from a window that slides along an endless numbered series, one series for each worker.
    """

    def __init__(
        self,
        objective: Objective,
        sources: Sequence[Source],
        captures: Sequence[Capture] = (),
        rank: int = 0,
    ) -> None:
        self.objective, self.sources, self.captures = objective, sources, captures
        self.recipe, self.seed = objective.recipe, objective.recipe.seed + (rank << 64)
        self._pools: list[FIFOCache[tuple[int, int], Array]] = [
            FIFOCache(2 * _POOL_BATCHES * crops.count) for crops in self.recipe.crops
        ]

    def __getitem__(self, step: int) -> Any:
        recipe, objective = self.recipe, self.objective
        rng = default_rng([self.seed, _STEP, step])
        turn, worker = divmod(step, max(recipe.workers, 1))
        shares = _odds([crops.share for crops in recipe.crops])
        which = int(rng.choice(len(shares), p=shares))
        crops = recipe.crops[which]
        simulated = 1 - recipe.captured if self.captures else 1
        first = int(turn * shares[which] * crops.count * simulated / recipe.reuse)
        parts = []
        for number in first + rng.choice(_POOL_BATCHES * crops.count, crops.count, replace=False):
            if self.captures and rng.random() < recipe.captured:
                capture = self.captures[int(rng.integers(len(self.captures)))]
                parts.append(objective.encode(capture.example(rng, crops.size), rng))
            else:
                scene = self._scene(which, worker, int(number))
                parts.append(objective.shoot(rng, scene, crops.size, True))
        return objective.stack(parts)

    def _scene(self, which: int, worker: int, number: int) -> Array:
        pool, kinds = self._pools[which], self.recipe.scenes
        if (worker, number) not in pool:
            rng = default_rng([self.seed, _SCENE, which, worker, number])
            kind = list(kinds)[rng.choice(len(kinds), p=_odds(list(kinds.values())))]
            side = int(self.recipe.crops[which].size * _MARGIN)
            pool[worker, number] = make_scene(rng, kind, self.sources, side)
        return pool[worker, number]


def validation_batches(
    objective: Objective, sources: Sequence[Source], captures: Sequence[Capture] = ()
) -> dict[str, list[Any]]:
    """Fixed examples of each kind of scene, from data and seeds that training never uses."""
    recipe = objective.recipe
    size = recipe.validation.size
    batches: dict[str, list[Any]] = {
        kind: [] for kind in (*["captured"] * bool(captures), *recipe.scenes)
    }
    for kind, examples in batches.items():
        for number in range(recipe.validation.count):
            rng = default_rng([0, _VALIDATION, number, *kind.encode()])
            if kind == "captured":
                part = objective.encode(captures[number % len(captures)].example(rng, size), None)
            else:
                part = objective.shoot(rng, make_scene(rng, kind, sources, size), size, False)
            examples.append(objective.stack([part]))
    return batches


def _odds(shares: Sequence[float]) -> Array:
    return np.array(shares) / sum(shares)
