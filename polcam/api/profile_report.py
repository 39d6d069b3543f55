"""A profile in words and a few figures."""

from __future__ import annotations

from typing import Any

import msgspec
import numpy as np

from polcam.sensor.layout import COLOURS
from polcam.sensor.profile import Curve, Profile, Unit


def profile_report(profile: Profile) -> dict[str, Any]:
    report: dict[str, Any] = {"kind": "profile", **msgspec.to_builtins(profile)}
    if profile.response:
        words = dict(zip(COLOURS, map(_curve, profile.response.each()), strict=True))
        report["response"] = words["G"] if len(set(words.values())) == 1 else words
        report["exposure_offset_us"] = profile.exposure_offset_us
    if profile.polarizers:
        report["polarizers"] = dict(
            zip(COLOURS, map(_unit, profile.polarizers.each()), strict=True)
        )
    if profile.vignetting:
        corners = [
            sum(
                term * y**i * x**j
                for i, row in enumerate(profile.vignetting.G)
                for j, term in enumerate(row)
            )
            for y in (-1, 1)
            for x in (-1, 1)
        ]
        report["vignetting"] = (
            f"the darkest corner has {np.exp(min(corners)):.0%} of the centre's light"
        )
    if profile.colour_matrix:
        report["colour_matrix"] = "; ".join(
            " ".join(f"{n:.3f}" for n in row) for row in profile.colour_matrix
        )
    report["defects"] = len(profile.defects)
    order = ["kind", *profile.__struct_fields__[:-4], "defects", "residuals", "left_out", "notes"]
    return {key: report[key] for key in order if key in report and key not in profile.left_out}


def _curve(curve: Curve) -> str:
    variable = "level" if curve.exponent == 1 else f"level^{curve.exponent:.3f}"
    if curve.coefficients == (0, 1):
        return (
            "linear" if curve.exponent == 1 else variable + " with a straight toe" * (curve.toe > 0)
        )
    return f"polynomial in {variable}: " + ", ".join(f"{c:.4f}" for c in curve.coefficients)


def _unit(unit: Unit) -> str:
    words = "gains " + " ".join(f"{p.gain:.3f}" for p in unit)
    if any(p.extinction for p in unit):
        words += "; extinction " + " ".join(f"{p.extinction or np.inf:.0f}" for p in unit)
        words += "; turned by " + " ".join(f"{p.turn_deg:+.2f}" for p in unit) + " degrees"
    return words
