"""From balanced camera colours to linear sRGB. It is linear, so it is applied to Stokes values."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from polcam.polarimetry.stokes import make_physical
from polcam.sensor.images import Flag, StokesImage
from polcam.sensor.layout import Array


def in_srgb(image: StokesImage, matrix: Array) -> StokesImage:
    """Colours outside sRGB are held to its edge."""
    planar = np.moveaxis(image.stokes, -1, 1)
    planar = (matrix.astype(np.float32) @ planar.reshape(3, 3, -1)).reshape(planar.shape)
    flags = image.flags | make_physical(planar) * np.uint8(Flag.DOLP_HELD)
    provenance = image.provenance.adding(colour="sRGB")
    provenance.facts.pop("toSrgb", None)
    return replace(image, stokes=np.moveaxis(planar, 1, -1), flags=flags, provenance=provenance)


def noted(image: StokesImage, matrix: Array) -> StokesImage:
    """The image as it is, with the matrix in its header for previews."""
    text = " ".join(f"{number:.5f}" for number in matrix.ravel())
    return replace(image, provenance=image.provenance.adding(toSrgb=text))


def for_display(image: StokesImage) -> StokesImage:
    numbers = image.provenance.facts.get("toSrgb", "").split()
    return in_srgb(image, np.array(numbers, float).reshape(3, 3)) if len(numbers) == 9 else image
