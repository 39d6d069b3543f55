"""The inverse response: from a level, as a share of full scale, to light with white at 1."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from polcam.sensor.layout import Array
from polcam.sensor.profile import LINEAR, Curve


def evaluate(curve: Curve, level: Array) -> Array:
    """The curve itself, before black is taken off. It is odd about its origin, as noise is."""
    x = (np.maximum(level, curve.toe) if curve.toe else level) - curve.origin
    x = x / (1 - curve.origin)
    if curve.exponent != 1:
        x = np.copysign(np.abs(x) ** curve.exponent, x)
    value = x if curve.coefficients == (0, 1) else np.polyval(curve.coefficients[::-1], x)
    return value * np.minimum(level / curve.toe, 1) if curve.toe else value


def rises(curve: Curve, black: float = 0.0) -> bool:
    """Whether more light always gives a higher level."""
    return bool((np.diff(evaluate(curve, np.linspace(black, 1, 1024))) > 0).all())


@dataclass(frozen=True)
class Response:
    curves: tuple[Curve, ...] = (LINEAR,) * 3  # R, G, B; the four angles share one
    black: float = 0.0  # the level of no light

    def light(self, level: Array, colour: int) -> Array:
        curve = self.curves[colour]
        dark, bright = evaluate(curve, np.array([self.black, 1.0])).tolist()
        return (evaluate(curve, level) - dark) / (bright - dark)

    def slope(self, level: Array, colour: int, over: Array | float) -> Array:
        """Light for each unit of level, from `over` below it to `over` above."""
        if self.is_linear:
            return np.asarray(1 / (1 - self.black))
        below, above = self.light(np.array([level - over, level + over]), colour)
        return (above - below) / (2 * over)

    def level(self, light: float, colour: int) -> float:
        """The inverse of `light`, between black and white."""
        levels = np.linspace(self.black, 1, 1024)
        return float(np.interp(light, self.light(levels, colour), levels))

    @property
    def is_linear(self) -> bool:
        return all((c.coefficients, c.exponent, c.toe) == ((0, 1), 1, 0) for c in self.curves)
