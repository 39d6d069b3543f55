"""DSSHDR as Ting (2021) describes it: a masked network on the angles' mean, blended with PHDR."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from polcam.polarimetry.phdr import phdr
from polcam.polarimetry.stokes import dolp, stokes_of
from polcam.sensor.layout import Array
from polcam.snapshot.published import MOST_LOG, ImageNetwork, Prepared, clippedness

# Santos et al.'s, which are those of VGG's training set.
MEAN = np.array([0.485, 0.456, 0.406], np.float32).reshape(3, 1, 1)
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32).reshape(3, 1, 1)


class Dsshdr(ImageNetwork):
    NAME = "dsshdr"

    @staticmethod
    def prepare(angles: Array, settings: Mapping[str, Any]) -> Prepared:
        """`settings` holds the thesis's ablations: `mask`, `blend` and `polarization`."""

        def exposedness(picture: Array) -> Array:
            if settings["mask"] == "gaussian":
                return np.exp(-((picture - 0.5) ** 2) / (2 * 0.5**2))
            return 1 - clippedness(picture)

        mean = angles.mean(0)
        # The published network takes encoded pictures, with light as their square.
        picture = np.sqrt(mean)
        mask = exposedness(picture)
        if not settings["polarization"]:
            base, share = mean, 1 - mask
        else:
            degree = dolp(stokes_of(angles))
            # Held to 1, not divided by its maximum: one polarized pixel would halve the whole mask.
            mask = np.minimum(mask + degree, 1)
            # PHDR needs only its better pair to be well exposed.
            each = exposedness(np.sqrt(angles))
            lacking = 1 - np.minimum(np.minimum(each[:2], each[2:]).max(0) + degree, 1)
            base, share = phdr(angles) / 2, lacking / np.maximum(degree + lacking, 1e-9)
        if not settings["blend"]:
            share = np.ones_like(share)
        return Prepared(np.concatenate([(picture - MEAN) / DEVIATION, mask]), base, share)

    @staticmethod
    def predicted(output: Array) -> Array:
        return np.expm1(output.clip(0, MOST_LOG))
