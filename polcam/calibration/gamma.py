"""The two ways in which a camera joins a gamma to a black level."""

from __future__ import annotations

from collections.abc import Callable

from msgspec.structs import replace

from polcam.sensor.profile import LINEAR
from polcam.sensor.response import Response

Exponents = tuple[float, ...]  # for R, G and B
Family = Callable[[float, Exponents], Response]  # of a black level and exponents


def above_black(black: float, exponents: Exponents) -> Response:
    """A gamma that starts at black. Under zero it gets a straight toe, as Rec. 709 has."""
    toes = [min(-black / (p - 1), 0.15) if black < 0 and p > 1.2 else 0.0 for p in exponents]
    curves = (
        replace(LINEAR, exponent=p, origin=black if p != 1 else 0.0, toe=toe)
        for p, toe in zip(exponents, toes, strict=True)
    )
    return Response(tuple(curves), 0.0 if any(toes) else black)


def from_zero(black: float, exponents: Exponents) -> Response:
    """A gamma that was applied to light with a black level in it."""
    return Response(tuple(replace(LINEAR, exponent=p) for p in exponents), black)
