"""PHDR (Wu et al. 2020): no network, only the better exposed pair of crossed polarizers."""

from __future__ import annotations

from polcam.polarimetry.phdr import phdr
from polcam.sensor.images import Mosaic
from polcam.snapshot.published import angle_images, with_light


def recover(mosaic: Mosaic) -> Mosaic:
    return with_light(mosaic, phdr(angle_images(mosaic.values / mosaic.levels)) / 2)
