"""What the published methods share: they take demosaicked angle images, and give S0 alone.

Images here are (RGB, rows, columns) at one pixel a unit, with white at 1.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from polcam.inference.loading import Loaded
from polcam.inference.tiling import TILE, Window
from polcam.options import Options
from polcam.polarimetry.interpolation import fill_colours
from polcam.sensor.images import Flag, Mosaic
from polcam.sensor.layout import UNIT_COLOURS, UNITS, Array

ENCODING = 1  # stored with the weights: raise it whenever a `prepare` changes
MOST_LOG = 8.0  # far past anything trained; keeps exp finite whatever the weights
_CLIPS_FROM = 0.95  # of a picture's range


@dataclass(frozen=True)
class Prepared:
    """The result is `base` plus `share` of the way from there to the network's prediction."""

    features: Array  # (channels, rows, columns)
    base: Array
    share: Array


def angle_images(planes: Array) -> Array:
    """(4 angles, RGB, rows, columns) from planes that clip at 1."""
    return np.array([fill_colours(planes[:, angle]) for angle in range(4)]).clip(0, 1)


def clipped_image(clipped: Array) -> Array:
    """Where, as a bool image, a colour rests on a unit with any photosite clipped."""
    return fill_colours(np.asarray(clipped.any(1), np.float32)) > 0


def clippedness(picture: Array) -> Array:
    """0 up to 95% of white, rising to 1 there."""
    return ((picture - _CLIPS_FROM) / (1 - _CLIPS_FROM)).clip(0, 1)


def with_light(mosaic: Mosaic, light: Array) -> Mosaic:
    """The mosaic with each unit's mean taken from an image, in which it clips at 1.

    A measured unit keeps its polarization. A clipped one is flagged, and is given none.
    """
    places = zip(UNITS, UNIT_COLOURS, strict=True)
    means = np.array([light[colour, row::2, column::2] for (row, column), colour in places])
    means = means[:, None] * mosaic.levels
    lost = np.asarray(mosaic.clipped.any(1, keepdims=True))
    values = np.where(lost, means, mosaic.values + (means - mosaic.values.mean(1, keepdims=True)))
    flags = mosaic.flags | lost[:, 0] * np.uint8(Flag.POLARIZATION_UNKNOWN)
    provenance = mosaic.provenance.adding("this method gives no polarization where a unit clipped")
    return replace(mosaic, values=values, flags=flags, provenance=provenance)


class ImageNetwork:
    """A published network. Training calls `prepare` and `predicted` too."""

    NAME: ClassVar[str]
    TILE: ClassVar[int] = TILE

    def __init__(self, options: Options) -> None:
        self.options, self.loaded = (
            options,
            Loaded(self.NAME, ENCODING, options.weights, options.device),
        )

    @staticmethod
    def prepare(angles: Array, settings: Mapping[str, Any]) -> Prepared:
        raise NotImplementedError

    @staticmethod
    def predicted(output: Array) -> Array:
        """Light from the network's output."""
        raise NotImplementedError

    def __call__(self, mosaic: Mosaic) -> Mosaic:
        angles = angle_images(mosaic.values / mosaic.levels)
        prepared = self.prepare(angles, self.loaded.weights.description.network)
        mosaic = replace(mosaic, provenance=mosaic.provenance.adding(weights=self.loaded.label))
        return with_light(mosaic, self.blended(prepared, mosaic))

    def blended(self, prepared: Prepared, mosaic: Mosaic | None = None) -> Array:
        light = prepared.base.copy()
        for (rows, columns), output in self.outputs(prepared, mosaic):
            base, share = (part[:, rows, columns] for part in (light, prepared.share))
            base += share * (self.predicted(output) - base)
        return light

    def outputs(self, prepared: Prepared, mosaic: Mosaic | None) -> Iterator[tuple[Window, Array]]:
        return self.run(prepared, np.asarray(prepared.share.any(0)))

    def run(self, prepared: Prepared, wanted: Array) -> Iterator[tuple[Window, Array]]:
        if wanted.any():
            runner = self.loaded.runner()
            yield from runner.run(lambda w: prepared.features[:, w[0], w[1]], wanted, self.TILE)
