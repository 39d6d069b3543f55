"""Repairing the defective photosites that a profile lists."""

from __future__ import annotations

from itertools import product

import numpy as np

from polcam.sensor.frame import Frame
from polcam.sensor.images import Flag
from polcam.sensor.layout import PERIOD, Array
from polcam.sensor.profile import Profile

# A period apart, photosites have the same angle and colour.
_NEIGHBOURS = PERIOD * np.array([step for step in product((-1, 0, 1), repeat=2) if any(step)])


def corner_of(frame: Frame, profile: Profile) -> tuple[int, int]:
    """The (row, column) on the sensor at which the frame starts once it is whole periods."""
    left, top = (profile.settings.region or (0, 0))[:2]
    row, column = frame.origin or (top, left)
    return row - 2 * frame.phase[0], column - 2 * frame.phase[1]


class Repair:
    """For the codes of `frame`, and of others with its size and place on the sensor."""

    def __init__(self, frame: Frame, profile: Profile) -> None:
        shape, before = frame.codes.shape, 2 * np.array(frame.phase)
        sites = np.array(profile.defects, int).reshape(-1, 2)[:, ::-1]
        sites = sites - corner_of(frame, profile) - before
        sites = sites[((sites >= 0) & (sites < shape)).all(1)]
        around = sites[:, None] + _NEIGHBOURS
        inside = ((around >= 0) & (around < shape)).all(2)
        own = np.ravel_multi_index(tuple(sites.T), shape)
        near = np.ravel_multi_index(tuple(np.moveaxis(around, 2, 0)), shape, mode="clip")
        sound = inside & ~np.isin(near, own)
        some = sound.any(1)
        self._own, self._near, self._sound = own[some], near[some], sound[some]
        self._sites, self._periods = sites[some] + before, -((before + shape) // -PERIOD)

    def __call__(self, codes: Array) -> Array:
        """The codes with each defect replaced by the median of its sound neighbours."""
        if not self._own.size:
            return codes
        repaired = codes.copy()
        middle = np.nanmedian(np.where(self._sound, repaired.take(self._near), np.nan), 1)
        repaired.put(self._own, middle if codes.dtype.kind == "f" else np.rint(middle))
        return repaired

    def flags(self) -> Array:
        """uint8 (4 units, rows, columns) in whole periods, with a flag on each repaired unit."""
        flags = np.zeros((4, *self._periods), np.uint8)
        (row, column), (down, across) = (part.T for part in np.divmod(self._sites, PERIOD))
        flags[down // 2 * 2 + across // 2, row, column] = Flag.DEFECT_REPAIRED
        return flags
