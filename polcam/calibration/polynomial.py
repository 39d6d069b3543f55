"""Mitsunaga and Nayar's (1999) polynomial inverse response.

It minimises the sum of (g(bright) - ratio g(dim))^2, which is linear in the coefficients. Here the
polynomial is in a power of the level, as a plain one cannot follow a gamma into the shadows; it
is zero at black; and each patch is weighted by its noise.
"""

from __future__ import annotations

import numpy as np
from msgspec.structs import replace

from polcam.calibration.pairs import Pairs
from polcam.sensor.layout import Array
from polcam.sensor.profile import Curve
from polcam.sensor.response import Response, evaluate

_ROUNDS = 3
_LEAST_PATCHES = 12  # for each coefficient
_REACH = 0.6  # of the brightest level seen in any colour


def fit_polynomials(pairs: Pairs, base: Response, ratios: Array, order: int) -> Response:
    """Bend each of `base`'s first-order curves. `ratios` is (pairs,); NaN leaves one out."""
    curves: list[Curve | None] = []
    usable = pairs.usable & ~np.isnan(ratios)[:, None]
    top = pairs.level[:, 1][usable].max(initial=0)
    for colour, curve in enumerate(base.curves):
        level, deviation = (
            part[colour][:, usable[colour]] for part in (pairs.level, pairs.deviation)
        )
        # A colour that the scene lacks would be fitted wildly, so it takes the others' curve.
        if level.shape[1] < _LEAST_PATCHES * order or level.max() < _REACH * top:
            curves.append(None)
            continue
        ratio = np.broadcast_to(ratios[:, None], usable[colour].shape)[usable[colour]]
        x, dark = evaluate(curve, level), evaluate(curve, np.array(base.black))
        spread = (evaluate(curve, level + deviation) - evaluate(curve, level - deviation)) / 2
        curves.append(replace(curve, coefficients=_solve(x, float(dark), spread, ratio, order)))
    fitted = next((curve for curve in (curves[1], *curves) if curve), base.curves[1])
    return Response(tuple(curve or fitted for curve in curves), base.black)


def _solve(x: Array, dark: float, spread: Array, ratio: Array, order: int) -> tuple[float, ...]:
    """Coefficients from the constant up, with g(1) = 1. `x` is (dimmer and brighter, patches)."""
    powers = np.arange(1, order + 1)
    lower = np.vander(x.ravel(), order, increasing=True).reshape(2, -1, order)
    terms, slopes = lower * x[..., None] - dark**powers, lower * powers
    design = terms[1] - ratio[:, None] * terms[0]
    # The linear term is held, not g(1): that would reward a curve that sags wherever the data is.
    found = np.eye(order)[0]
    for attempt in range(_ROUNDS if order > 1 else 0):
        dim, bright = np.maximum(slopes @ found, 0.05) * spread
        variance = bright**2 + (ratio * dim) ** 2 + 1e-24
        stray = (design @ found) ** 2 / variance
        tolerance = 4 * max(float(np.median(stray)), 0.5) * (4 if attempt == 0 else 1)
        rows = design / np.sqrt(variance * (1 + stray / tolerance))[:, None]
        found[1:] = np.linalg.lstsq(rows[:, 1:], -rows[:, 0], rcond=None)[0]
    total = found.sum()
    return (0.0, *(found / (total if abs(total) > 1e-6 else 1)).tolist())
