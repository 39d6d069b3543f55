"""What one frame's histogram says about its black and white levels."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from polcam.sensor.layout import UNIT_COLOURS, Array

CLIPS_FROM = 0.95  # of nominal white: a pile-up this high is taken for clipping


@dataclass(frozen=True)
class Histogram:
    """One colour's codes."""

    counts: Array  # (bins,)
    step: float  # codes a bin

    def pile_up(self, white: float) -> float | None:
        """The code at which the brightest photosites pile up, if they do."""
        counts = self.counts
        # Hot photosites can lie above the level at which the rest stop.
        above = counts.sum() - counts.cumsum()
        top = int(np.argmax(above <= 0.02 * counts * (counts > 0)))
        below = counts[max(top - int(0.02 * white / self.step) - 1, 0) : top]
        return top * self.step if top and counts[top] >= max(16, 3 * below.max()) else None

    def darkest(self) -> float:
        """The code of the darkest photosites, dead ones apart."""
        total = self.counts.cumsum()
        return float(np.searchsorted(total, 0.0005 * total[-1], "right")) * self.step


def histograms(planes: Array, white: float) -> list[Histogram]:
    """One for each of R, G and B, from planes of codes."""
    step = 1.0
    if planes.dtype.kind == "f":
        step = white / 65535
        planes = (planes / step).clip(0, 65535).astype(np.uint16)
    bins = 1 << 8 * planes.itemsize
    counts = np.zeros((3, bins))
    for unit, colour in zip(planes, UNIT_COLOURS, strict=True):
        counts[colour] += cv2.calcHist(
            [unit.reshape(-1, unit.shape[-1])], [0], None, [bins], [0, bins]
        ).ravel()
    return [Histogram(row, step) for row in counts]


def pedestal(colours: list[Histogram], black: float, white: float) -> float | None:
    """A code a little over `black` at which every colour's shadows stop, if there is one."""
    floors = np.array([colour.darkest() for colour in colours])
    heights = (floors - black) / (white - black)
    if heights.min() > 0.008 and heights.max() < min(0.08, 1.35 * heights.min()):
        return float(floors.min())
    return None
