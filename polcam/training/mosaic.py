"""The mosaic network's examples, loss and validation figures."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from polcam.polarimetry.clipping import solve_clipped
from polcam.sensor.layout import Array
from polcam.snapshot import encoding
from polcam.training.examples import Example
from polcam.training.objective import Objective, gain_db

_FLOOR = 0.02  # of white, under the logarithms


class Batch(NamedTuple):
    """Each is (batch, channels, rows, columns); past `features`, the channels are the planes."""

    features: Tensor
    solved: Tensor  # what physics gives, with white at 1
    truth: Tensor  # NaN where it is not known
    clipped: Tensor


def _errors(gain: Tensor, batch: Batch) -> dict[str, Tensor]:
    """Each example's errors, (batch,), as natural logarithms over the units that clipped."""
    count, _, rows, columns = gain.shape
    scored = (batch.clipped & ~batch.truth.isnan()).view(torch.uint8).float()
    truth = batch.truth.nan_to_num(1.0) + _FLOOR
    found = truth.lerp(batch.solved * gain.contiguous().clamp(-3, 8).exp() + _FLOOR, scored)
    found, truth, scored = (x.reshape(count, 4, 4, rows, columns) for x in (found, truth, scored))
    found_s0, true_s0 = found.sum(2), truth.sum(2)
    lost = scored.amax(2)
    area = lost.sum((1, 2, 3)) + 8

    level = (found_s0 / true_s0).log()
    turn = (found[:, :, :2] - found[:, :, 2:]) * (2 / found_s0[:, :, None])
    turn = turn - (truth[:, :, :2] - truth[:, :, 2:]) * (2 / true_s0[:, :, None])
    # Polarization is read off patches, where a bias counts and photosite noise does not.
    patches = functional.avg_pool2d(turn.mean(1), 4).square().sum(1).add(1e-6).sqrt()
    colour = (level - level.mean(1, keepdim=True)) * lost.amin(1, keepdim=True)
    return {
        "rms": (level.square().sum((1, 2, 3)) / area + 1e-6).sqrt(),
        "absolute": level.abs().sum((1, 2, 3)) / area,
        "colour": colour.abs().sum((1, 2, 3)) / area,
        "ripple": (level.diff(dim=2).abs().sum((1, 2, 3)) + level.diff(dim=3).abs().sum((1, 2, 3)))
        / area,
        "polarization": turn.abs().sum((1, 2, 3, 4)) / area,
        "patch polarization": patches.sum((1, 2)) * 64 / area,
    }


class MosaicObjective(Objective):
    BATCH, ENCODING, PHOTOSITES = Batch, encoding.VERSION, 4

    def encode(self, example: Example, rng: Generator | None) -> tuple[Array, ...]:
        solved = solve_clipped(example.values, example.clipped)
        parts = (
            part.reshape(16, *part.shape[2:]) for part in (solved, example.truth, example.clipped)
        )
        return encoding.encode(solved, example.clipped), *parts

    def loss(self, gain: Tensor, batch: Batch) -> Tensor:
        """The loss of the network's log gains.

        Logarithms of each example's error make halving it worth the same on paint as on a sun.
        Without them the lamps rule, and the network learns to brighten everything.
        """
        error = _errors(gain, batch)
        brightness = (error["rms"] + 0.05).log() + 0.4 * (error["absolute"] + 0.05).log()
        smoothness = error["colour"] + 0.5 * error["ripple"]
        return (
            brightness + smoothness + 2 * error["polarization"] + 8 * error["patch polarization"]
        ).mean()

    def figures(self, gain: Tensor, batch: Batch) -> dict[str, float]:
        left_clipped = -batch.solved.clamp(min=1).log()
        before, after = (
            _errors(g, batch) for g in (left_clipped, torch.maximum(gain, left_clipped))
        )
        return {
            "gain_db": gain_db(float(before["rms"]), float(after["rms"])),
            "stops_clipped": float(before["absolute"]) / math.log(2),
            "stops": float(after["absolute"]) / math.log(2),
            "polarization_clipped": float(before["patch polarization"]),
            "polarization": float(after["patch polarization"]),
        }
