"""What a unit's other photosites say about a clipped one."""

from __future__ import annotations

import numpy as np

from polcam.sensor.layout import Array


def solve_clipped(planes: Array, clipped: Array) -> Array:
    """Raise clipped photosites to what I0 + I90 = I45 + I135 demands of them.

    On a uniform unit that is exact where one photosite clipped, and a lower bound where more did.
    Both arguments and the result are planes, (4 units, 4 angles, rows, columns).
    """
    excess = planes[:, 1] + planes[:, 3] - planes[:, 0] - planes[:, 2]
    shortfall = np.maximum(excess, 0), np.maximum(-excess, 0)
    solved = np.empty_like(planes)
    for angle in range(4):
        np.multiply(shortfall[angle % 2], clipped[:, angle], out=solved[:, angle])
    solved += planes
    return solved
