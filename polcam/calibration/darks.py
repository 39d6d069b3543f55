"""What frames taken with the lens capped give: black, read noise and hot photosites."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from polcam.calibration.defects import in_even_light
from polcam.errors import PolcamError
from polcam.sensor import layout
from polcam.sensor.frame import Frame
from polcam.sensor.layout import Array
from polcam.sensor.noise import Noise

_BRIGHTEST = 0.3  # of full scale: above any black level, with a gamma on it
_UNEVEN = 0.01  # of full scale, across the picture
_HOT = 0.005  # of full scale


@dataclass(frozen=True)
class Darks:
    """Levels are shares of full scale."""

    black: float | None  # None if the noise is cut off at zero
    deviation: float | None  # of read noise; None if it is cut off, or lost between codes
    hot: Array  # flat indices into the mosaic in whole periods


def measure_darks(frames: Iterable[Frame]) -> Darks:
    """Black and noise come from the darkest frame, as dark current adds to the others."""
    best: tuple[float, float, bool, float] | None = None
    longest: tuple[float, Array, float] | None = None
    for frame in frames:
        planes = layout.split(layout.whole_periods(frame.codes, frame.phase)[0])
        level = planes[:, :, ::3, ::3] / frame.white
        middle = float(np.median(level))
        rows = np.array_split(level.mean((0, 1)), min(4, level.shape[2]))
        blocks = [
            np.median(b) for row in rows for b in np.array_split(row, min(4, row.shape[1]), 1)
        ]
        spread = 1.48 * float(np.median(np.abs(level - middle))) + frame.step
        if middle > _BRIGHTEST or np.ptp(blocks) > _UNEVEN + spread:
            raise PolcamError(frame.name, "shows light, so it is no dark frame", "Cap the lens")
        calm = level[np.abs(level - middle) <= 6 * spread]
        found = float(calm.mean()), float(calm.std()), bool((calm <= 0).mean() > 0.02), frame.step
        best = min(best or found, found)
        exposure = frame.metadata.exposure_us or 0.0
        if longest is None or exposure >= longest[0]:
            longest = (
                exposure,
                (planes / np.float32(frame.white) - found[0]).astype(np.float32),
                max(found[1], frame.step),
            )
    assert best and longest
    black, deviation, cut, step = best
    hot = in_even_light(longest[1], Noise(1e9, 1e9 * longest[2]), 0, _HOT)
    read = (deviation**2 - step**2 / 12) ** 0.5 if deviation > 0.5 * step and not cut else None
    return Darks(None if cut else black, read, hot)
