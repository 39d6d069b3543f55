"""What stands before the mock camera. Scenes here are scaled to an exposure of one millisecond."""

from __future__ import annotations

import functools

import cv2
import numpy as np

from polcam.sensor.layout import FULL_SHAPE, Array
from polcam.simulation.landscape import landscape

_SEED = 21
_SHRINK = 4  # photosites across a pixel of the built-in scene
# Grey reference patches along the bottom edge, left to right: S0, DoLP, AoLP in degrees.
PATCHES = ((1.0, 0.0, 0), (1.0, 0.5, 30), (0.25, 0.5, 120), (0.0625, 0.9, 75))
PATCH_SIDE = 128  # photosites


@functools.cache
def builtin_scene() -> Array:
    """A sun over water with the `PATCHES`, as (3 Stokes, rows, columns, RGB). Do not change it."""
    rows, columns = (side // _SHRINK for side in FULL_SHAPE)
    scene = landscape(np.random.default_rng(_SEED), (rows, columns))
    # The sun is made to fit into the default bracket's shortest frame.
    scene *= 0.2 / np.median(scene[0])
    scene *= 30 / np.maximum(scene[0], 30)
    side = PATCH_SIDE // _SHRINK
    for k, (s0, degree, angle) in enumerate(PATCHES):
        double = np.radians(2 * angle)
        stokes = s0 * np.array([1, degree * np.cos(double), degree * np.sin(double)])
        scene[:, -side:, k * side : (k + 1) * side] = stokes.reshape(3, 1, 1, 1)
    return scene


def on_sensor(scene: Array, region: tuple[int, int, int, int]) -> Array:
    """A scene stretched over the whole sensor, within a region (x, y, width, height)."""
    x, y, width, height = region
    down, across = np.divide(scene.shape[1:3], FULL_SHAPE)
    matrix = np.array([[across, 0, (x + 0.5) * across - 0.5], [0, down, (y + 0.5) * down - 0.5]])
    seen = np.empty((3, height, width, 3), np.float32)
    for source, target in zip(scene, seen, strict=True):
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(
            np.ascontiguousarray(source),
            matrix,
            (width, height),
            target,
            flags,
            cv2.BORDER_REPLICATE,
        )
    return seen
