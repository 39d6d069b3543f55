"""One training example before any method has encoded it: a clipped frame and its true light."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from polcam.sensor.layout import UNIT_COLOURS, Array
from polcam.simulation.camera import VirtualCamera
from polcam.simulation.textures import log_uniform

CEILING = 128.0  # times white; a sun's true level cannot be told from its outline


@dataclass(frozen=True)
class Example:
    """Planes, (4 units, 4 angles, rows, columns), with white at 1."""

    values: Array
    clipped: Array
    truth: Array  # without clipping; NaN where it is not known

    @classmethod
    def of(cls, values: Array, clipped: Array, truth: Array) -> Example:
        # One factor for a unit's four angles keeps their polarization.
        return cls(
            values, clipped, truth * (CEILING / np.maximum(truth.max(1, keepdims=True), CEILING))
        )


def clipping_level(rng: Generator, light: Array) -> float:
    """A level that a random share of the units exceed: most often 3% to 55%."""
    kind = rng.random()
    low, high = (0.03, 0.55) if kind < 0.86 else (0.004, 0.03) if kind < 0.93 else (0.55, 0.95)
    return max(
        float(np.quantile(light[:, :, ::3, ::3].max(1), 1 - log_uniform(rng, low, high))), 1e-12
    )


def photograph(rng: Generator, scene: Array, size: int) -> Example:
    """A random crop of a scene, through the virtual camera."""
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
    light *= 1 / clipping_level(rng, light)
    codes = camera.record(light * 10 ** (-gain_db / 20), rng)
    return Example.of(codes.astype(np.float32) / camera.top_code, codes == camera.top_code, light)
