"""HDRCNN (Eilertsen et al. 2017), on the angles' mean or on an ordinary photograph."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from polcam.sensor.images import Flag, Provenance, StokesImage
from polcam.sensor.layout import Array
from polcam.snapshot.published import MOST_LOG, ImageNetwork, Prepared, clippedness

EPSILON = 1 / 255


def camera_curve(light: Array, power: float = 0.9, knee: float = 0.6) -> Array:
    """The picture that an ordinary camera makes of light in [0, 1]; by default, a typical one."""
    raised = light**power
    return (1 + knee) * raised / (raised + knee)


def prepared_picture(picture: Array, light: Array) -> Prepared:
    return Prepared(picture, light, np.broadcast_to(clippedness(picture.max(0)), picture.shape))


class Hdrcnn(ImageNetwork):
    NAME = "hdrcnn"

    @staticmethod
    def prepare(angles: Array, settings: Mapping[str, Any]) -> Prepared:
        mean = angles.mean(0)
        return prepared_picture(camera_curve(mean), mean)

    @staticmethod
    def predicted(output: Array) -> Array:
        return np.maximum(np.exp(np.minimum(output, MOST_LOG)) - EPSILON, 0)

    def photograph(self, picture: Array, name: str) -> StokesImage:
        """From (rows, columns, RGB) in [0, 1]. Its curve is unknown, so light is its square."""
        picture = np.moveaxis(picture, -1, 0)
        prepared = prepared_picture(picture, picture**2)
        stokes = np.zeros((3, *picture.shape[1:], 3), np.float32)
        stokes[0] = 2 * np.moveaxis(self.blended(prepared), 0, -1)
        facts = {"source": name, "method": self.NAME, "weights": self.loaded.label}
        return StokesImage(
            stokes,
            (prepared.share[0] > 0) * np.uint8(4),
            np.full(picture.shape[1:], Flag.POLARIZATION_UNKNOWN, np.uint8),
            provenance=Provenance(facts, ("a photograph, whose light is the square of its codes",)),
        )
