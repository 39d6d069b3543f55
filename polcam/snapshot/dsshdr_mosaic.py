"""The default method: a network predicts clipped photosites, blended with what physics gives."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from polcam.inference.loading import Loaded
from polcam.inference.tiling import Window
from polcam.options import Options
from polcam.polarimetry.clipping import solve_clipped
from polcam.sensor.images import Mosaic
from polcam.sensor.layout import Array
from polcam.snapshot import encoding
from polcam.threads import threaded

NAME = "dsshdr-mosaic"
_MOST_LOG_GAIN = 8.0  # far past anything trained; keeps exp finite whatever the weights
_ROUGHNESS = 0.03  # the local spread at which physics and the network count equally


class DsshdrMosaic:
    """Recovers the clipped photosites of a mosaic. It can be shared between threads."""

    def __init__(self, options: Options) -> None:
        self.loaded = Loaded(NAME, encoding.VERSION, options.weights, options.device)

    def __call__(self, mosaic: Mosaic) -> Mosaic:
        provenance = mosaic.provenance.adding(weights=self.loaded.label)
        wanted = np.asarray(mosaic.clipped.any((0, 1)))
        if not wanted.any():
            return replace(mosaic, provenance=provenance)
        # The network knows a clip level of 1; to it, a lower one is just a white balance.
        levels, clipped = mosaic.levels, mosaic.clipped
        solved = solve_clipped(mosaic.values / levels, clipped)

        def features(window: Window) -> Array:
            return encoding.encode(
                solved[:, :, window[0], window[1]], clipped[:, :, window[0], window[1]]
            )

        values = mosaic.values.copy()

        def blend(window: Window, log_gains: Array, unit: int) -> None:
            place = (unit, slice(None), *window)
            share = _network_share(solved[unit], clipped[unit], window)
            log_gain = np.minimum(log_gains[4 * unit : 4 * unit + 4] * share, _MOST_LOG_GAIN)
            found = np.maximum(np.exp(log_gain) * solved[place], 1) * levels[unit]
            np.copyto(values[place], found, where=clipped[place])

        for window, log_gains in self.loaded.runner().run(features, wanted):
            threaded(partial(blend, window, log_gains), range(4))
        if mosaic.mono:  # the network's guess at a colour would show as a grid
            burnt = np.asarray(clipped.all((0, 1)))
            values[:, :, burnt] = values[:, :, burnt].mean(0)
        return replace(mosaic, values=values, provenance=provenance)


def _network_share(solved: Array, clipped: Array, window: Window) -> Array:
    """DSSHDR's 1 - alpha for one unit's planes, (4, rows, columns), within a window.

    With one photosite clipped the identity is exact if the light is even across the unit, so it
    stands where the neighbouring units agree and yields to the network at edges and in noise.
    """
    rim = [slice(max(span.start - 1, 0), span.stop + 1) for span in window]
    s0 = np.maximum(solved[:, rim[0], rim[1]].sum(0), 1e-3)
    spread = np.square(cv2.morphologyEx(s0, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) / s0)
    inner = [
        slice(span.start - r.start, span.stop - r.start)
        for span, r in zip(window, rim, strict=True)
    ]
    share = (spread / (spread + _ROUGHNESS**2))[inner[0], inner[1]]
    return np.maximum(share, clipped[:, window[0], window[1]].sum(0, dtype=np.uint8) > 1)
