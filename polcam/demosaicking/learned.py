"""Full resolution from the network."""

from __future__ import annotations

from functools import partial

import cv2
import numpy as np

from polcam.demosaicking import encoding
from polcam.inference.tiling import Runner, Window
from polcam.polarimetry.stokes import intensity, stokes_of
from polcam.sensor.layout import COLOUR_UNITS, PERIOD, UNIT_COLOURS, Array, sites
from polcam.sensor.noise import Noise
from polcam.threads import threaded

_TILE = 308  # periods; a quarter of a frame, which needs no more memory than recovery does
_AREA = (17, 17)  # periods, over which the result is held to the measurements


def learned(planes: Array, noise: Noise, mono: bool, runner: Runner, tile: int = _TILE) -> Array:
    """float32 (3 Stokes, RGB, rows, columns), at one pixel a photosite."""
    rows, columns = planes.shape[2:]
    stokes: Array = np.empty((9, rows, PERIOD, columns, PERIOD), np.float32)
    tiles = runner.run(
        lambda window: encoding.encode(planes[:, :, window[0], window[1]], noise, mono),
        np.ones((rows, columns), bool),
        tile,
    )
    floor = encoding.floor_of(noise)

    def place(window: Window, parts: Array, number: int) -> None:
        for row, line in enumerate(parts[number]):
            # OpenCV interleaves several times faster than a strided copy.
            target = stokes[number, window[0], row, window[1]]
            np.multiply(cv2.merge(list(line)), np.float32(floor), out=target)

    for window, output in tiles:
        parts = output.reshape(9, PERIOD, PERIOD, *output.shape[1:])
        threaded(partial(place, window, parts), range(9))
    stokes = stokes.reshape(3, 3, rows * PERIOD, columns * PERIOD)
    _remove_bias(stokes, planes, floor)
    if mono:
        for component in stokes:
            component[...] = component.mean(0)
    return stokes


def _remove_bias(stokes: Array, planes: Array, floor: float) -> None:
    """Make the result, in place, agree on average with what each angle and colour measured.

    A network leans towards the colours and weak polarization that it was trained on. Misses are
    taken as shares of the light, so that a sun's stay out of the shadow beside it.
    """
    misses = np.empty_like(planes)

    def measure(site: tuple[int, int, tuple[slice, slice]]) -> None:
        unit, angle, (rows, columns) = site
        seen = stokes[:, UNIT_COLOURS[unit], rows, columns]
        # The neighbours' light, as the site's own would weigh it by its noise.
        around = cv2.medianBlur(np.maximum(seen[0], 0), 3) + 2 * floor
        share = (planes[unit, angle] - intensity(seen, angle)) / around
        misses[unit, angle] = share.clip(-0.5, 0.5)

    def correct(colour: int) -> None:
        parts = stokes[:, colour].reshape(3, planes.shape[2], PERIOD, -1)
        light, step = parts[0] + np.float32(2 * floor), np.empty_like(parts[0])
        for part, miss in zip(parts, stokes_of(misses[COLOUR_UNITS[colour]].mean(0)), strict=True):
            share = cv2.blur(miss, _AREA).repeat(PERIOD, 1)[:, None]
            part += np.multiply(light, share, out=step)

    threaded(measure, sites())
    threaded(correct, range(3))
