"""The running merge: a mean of light over time, weighted by the inverse of its noise.

A unit's four angles always share their frames and weights. Were one angle to rest on other frames
than the rest, anything that changed between them would show as polarization.
"""

from __future__ import annotations

import cv2
import numpy as np

from polcam.merging.exposure import Exposure
from polcam.sensor.layout import Array
from polcam.sensor.noise import Noise

_TOLERANCE = 0.025  # of a level: exposures and curves are no better known than this
_MOVED = 5.0  # mean squared deviations over 3x3 periods; noise gives 1
_MARGIN = np.ones((5, 5), np.uint8)  # takes in the faint rim of what moved


class Accumulator:
    """Starts from the reference frame, which decides what the scene is wherever it moved."""

    def __init__(
        self,
        reference: Exposure,
        noise: Noise,
        rounding: float,
        clip_levels: tuple[float, ...],
    ) -> None:
        """`rounding` is the light between two codes in the shadows."""
        self._shot = np.float32(1 / noise.electrons_at_white)
        # In dark, even places all four photosites round the same way, and no mean undoes that.
        self._floor = np.float32(4 * (noise.read_electrons * self._shot) ** 2 + (2 * rounding) ** 2)
        self._clip_levels = clip_levels
        units = reference.sums.shape
        self.total = np.zeros(reference.values.shape, np.float32)
        self.weight = np.zeros(units, np.float32)
        self.level = reference.sums.copy()  # of a unit's sum; a lower bound where it has no weight
        self.moved = np.zeros(units[1:], bool)
        self._doubt = np.zeros(units, np.float32)  # the variance of `level`
        # For each unit, the flat indices that have only ever clipped, and their angles' bounds.
        self._pending = [np.flatnonzero(clipped) for clipped in reference.clipped]
        self._bounds = [np.zeros((4, len(indices)), np.float32) for indices in self._pending]
        self._bound_clipped = [np.ones(bounds.shape, bool) for bounds in self._bounds]
        self.add(reference, self.moved.copy())

    def disagreement(self, frame: Exposure) -> Array:
        """Where, as bool (rows, columns), a frame shows something other than the merge so far."""
        score = self._strayed(frame, 0)
        for unit in range(1, 4):
            score += self._strayed(frame, unit)
        moved = cv2.blur(score, (3, 3)) > 4 * _MOVED
        return cv2.dilate(moved.view(np.uint8), _MARGIN).view(bool) if moved.any() else moved

    def _strayed(self, frame: Exposure, unit: int) -> Array:
        """The square of each sum's distance from the merge, in deviations."""
        pending = self._pending[unit]
        expected = self.level[unit] * np.float32(frame.time)
        change = frame.sums[unit] - expected
        # A clipped reading, and a level that rests on one, are only lower bounds.
        change *= ~frame.clipped[unit] | (change > 0)
        change.put(pending, np.minimum(change.take(pending), 0))
        variance = expected * np.float32(_TOLERANCE**2)
        variance += self._shot
        variance *= np.abs(expected, out=expected)
        cv2.scaleAdd(self._doubt[unit], frame.time**2, variance, variance)
        variance += self._floor
        change *= change
        change /= variance
        return change

    def add(self, frame: Exposure, moved: Array) -> None:
        self.moved |= moved
        for unit in range(4):
            self._add(frame, moved, unit)

    def _add(self, frame: Exposure, moved: Array, unit: int) -> None:
        time, pending = np.float32(frame.time), self._pending[unit]
        sums, clipped, level = frame.sums[unit], frame.clipped[unit], self.level[unit]
        taken = ~(clipped | moved)
        if pending.size:
            # With no measurement yet, any that is bright enough will do, whatever moves nearby.
            rates, bounds = sums.take(pending) / time, level.take(pending)
            fitting = rates >= bounds * np.where(moved.take(pending), 0.9, 0)
            measured = fitting & ~clipped.take(pending)
            taken.put(pending, measured)
            level.put(pending[measured], rates[measured])
            self._raise_bounds(frame, unit, (rates >= bounds) & ~measured, ~measured)
        # Taken from the merge so far, the weight is free of this frame's own noise.
        weight = np.abs(level)
        weight *= self._shot / time
        weight += self._floor / time**2
        np.divide(taken, weight, out=weight)
        self.weight[unit] += weight
        with np.errstate(divide="ignore"):
            np.reciprocal(self.weight[unit], out=self._doubt[unit])
        self._doubt[unit].put(self._pending[unit], 0)
        step = sums / time
        step -= level
        step *= weight
        cv2.accumulateProduct(step, self._doubt[unit], level)
        weight /= np.float32(frame.divisor)
        for values, total in zip(frame.values[unit], self.total[unit], strict=True):
            cv2.accumulateProduct(values, weight, total)

    def _raise_bounds(
        self, frame: Exposure, unit: int, higher: Array, still_pending: Array
    ) -> None:
        pending = self._pending[unit]
        values = frame.values[unit].reshape(4, -1)[:, pending[higher]]
        clipped = values >= 0.99 * self._clip_levels[unit]
        self._bounds[unit][:, higher] = values / np.float32(frame.divisor)
        # Resampling a bumped frame can blur away which of the angles it was.
        self._bound_clipped[unit][:, higher] = clipped | ~clipped.any(0)
        self.level[unit].put(pending[higher], frame.sums[unit].take(pending[higher]) / frame.time)
        states: list[list[Array]] = [self._pending, self._bounds, self._bound_clipped]
        for state in states:
            state[unit] = state[unit][..., still_pending]

    def result(self) -> tuple[Array, Array]:
        """Planes of light at the reference's exposure, and of where that is only a lower bound."""
        values, clipped = self.total, np.zeros(self.total.shape, bool)
        values *= self._doubt[:, None]
        for unit, pending in enumerate(self._pending):
            values[unit].reshape(4, -1)[:, pending] = self._bounds[unit]
            clipped[unit].reshape(4, -1)[:, pending] = self._bound_clipped[unit]
        return values, clipped
