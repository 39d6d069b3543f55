"""The demosaicking network's examples, loss and validation figures."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from polcam.demosaicking import encoding
from polcam.demosaicking.classic import bilinear
from polcam.sensor.layout import PERIOD, Array
from polcam.sensor.noise import Noise
from polcam.simulation.camera import VirtualCamera
from polcam.simulation.polarization import diversify
from polcam.simulation.textures import log_uniform
from polcam.training.objective import Objective

_IDEAL = (math.inf,) * 3  # polarizers; a profile has undone a real one's leak before this step
_MONO = 0.1  # of the examples


class Batch(NamedTuple):
    features: Tensor
    truth: Tensor  # over the floor, in the network's order: (batch, 144, rows, columns)
    plain: Tensor  # bilinear, likewise; empty in training


def _in_periods(stokes: Array) -> Array:
    """(3 Stokes, RGB, rows, columns) in the order of the network's channels."""
    rows, columns = (side // PERIOD for side in stokes.shape[2:])
    parts = stokes.reshape(9, rows, PERIOD, columns, PERIOD).transpose(0, 2, 4, 1, 3)
    return np.ascontiguousarray(parts).reshape(-1, rows, columns)


def _errors(found: Tensor, truth: Tensor) -> dict[str, Tensor]:
    """Each example's, (batch,)."""
    (s0, *polarized), (true_s0, *true_polarized) = found.chunk(3, 1), truth.chunk(3, 1)
    # An error counts against the light around it, so that a sun does not rule its crop.
    light = true_s0.mean(1, keepdim=True)
    typical = light.flatten(1).median(1).values[:, None, None, None]
    around = functional.avg_pool2d(light, 5, 1, 2, count_include_pad=False) + typical + 1
    found_over, true_over = (1 / (each + 0.03 * around + 1) for each in (s0.clamp(min=0), true_s0))
    turns = [a * found_over - b * true_over for a, b in zip(polarized, true_polarized, strict=True)]
    miss = (s0 - true_s0) * true_over
    pooled = functional.avg_pool2d(miss.unflatten(1, (3, -1)).mean(2), 8)
    return {
        "s0": ((s0 - true_s0) / around).square().mean((1, 2, 3)),
        "polarization": (turns[0].square() + turns[1].square()).mean((1, 2, 3)),
        "shadows": ((s0.clamp(min=-1) + 2) / (true_s0 + 2)).log().abs().mean((1, 2, 3)),
        "bias": pooled.abs().mean((1, 2, 3)),
    }


class DemosaickingObjective(Objective):
    BATCH, ENCODING, PHOTOSITES = Batch, encoding.VERSION, PERIOD

    def shoot(self, rng: Generator, scene: Array, size: int, training: bool) -> tuple[Array, ...]:
        top, left = rng.integers(scene.shape[1] - size + 1, size=2)
        crop = scene[:, top : top + size, left : left + size][:, :: rng.choice([-1, 1])]
        mono, gains = rng.random() < _MONO, np.exp(rng.normal(0, 0.3, 3))
        crop = crop.copy()
        diversify(rng, crop)
        matrix = np.full((3, 3), 1 / 3) if mono else np.diag(gains)
        crop = np.array([cv2.transform(plane, matrix) for plane in crop])
        # From a few electrons in deep shadow to the hundreds of thousands of a merge.
        electrons = log_uniform(rng, *((15, 600) if rng.random() < 0.4 else (600, 100_000)))
        crop *= 1 / max(float(np.quantile(crop[0, ::4, ::4], 0.8)) / 2, 1e-12)
        noise = Noise(electrons, 2.5 if rng.random() < 0.65 else log_uniform(rng, 2, 20))
        camera = VirtualCamera(extinction=_IDEAL, noise=noise)
        planes = camera.with_noise(camera.sample(crop), rng)
        if rng.random() < 0.4:  # a black level of zero cuts the noise off
            np.maximum(planes, 0, out=planes)
        # What it is told of the noise is seldom exact.
        told = Noise(electrons * math.exp(rng.normal(0, 0.15 * training)), noise.read_electrons)
        over = np.float32(1 / encoding.floor_of(told))
        plain = np.empty(0, np.float32) if training else _in_periods(bilinear(planes, mono)) * over
        truth = _in_periods(np.moveaxis(crop, -1, 1)) * over
        return encoding.encode(planes, told, mono), truth, plain

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        """Logarithms make a decibel worth the same on every example."""
        error = _errors(output, batch.truth)
        squares = (error["s0"] + 1e-5).log() + 0.8 * (error["polarization"] + 3e-5).log()
        return (squares + 0.4 * (error["shadows"] + 0.005).log() + 10 * error["bias"]).mean()

    def figures(self, output: Tensor, batch: Batch) -> dict[str, float]:
        """Over bilinear interpolation."""
        before, after = (_errors(found, batch.truth) for found in (batch.plain, output))
        gains = (
            10 * math.log10((before[k] + 1e-7) / (after[k] + 1e-7)) for k in ("s0", "polarization")
        )
        return dict(zip(("gain_db", "polarization_gain_db"), gains, strict=True))
