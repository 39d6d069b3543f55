"""Plots of calibrations and analyses."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from polcam.sensor.layout import COLOURS, Array
from polcam.sensor.noise import Noise
from polcam.sensor.response import Response

_INKS = ("#d62728", "#2ca02c", "#1f77b4")
_LEVEL = "Level (share of full scale)"


def plot_calibration(
    response: Response,
    residuals: Sequence[tuple[Array, Array]],
    transfer: tuple[Array, Array],
    noise: Noise | None,
) -> Array:
    """(rows, columns, RGB) uint8.

    `residuals` holds each colour's levels and relative misses; `transfer`, light and its variance.
    """
    figure = Figure((13, 4.2), 100, layout="constrained")
    curve, misses, variance = figure.subplots(1, 3)
    levels = np.linspace(max(response.black, 0), 1, 256)
    curve.plot([0, 1], [0, 1], ":", color="grey", label="linear")
    for colour, (name, ink, (level, miss)) in enumerate(
        zip(COLOURS, _INKS, residuals, strict=True)
    ):
        curve.plot(levels, response.light(levels, colour), color=ink, lw=3 - colour, label=name)
        misses.plot(level, 100 * miss, ".", color=ink, ms=2, alpha=0.5)
    curve.set(title="Inverse response", xlabel=_LEVEL, ylabel="Light (white is 1)")
    curve.legend()
    misses.axhline(0, color="grey", lw=1)
    misses.set(title="Residuals", xlabel=_LEVEL, ylabel="From the frame before (%)", ylim=(-5, 5))
    variance.set(title="Photon transfer", xlabel="Light (white is 1)", ylabel="Variance")
    if noise is None or not transfer[0].size:
        variance.text(0.5, 0.5, "Not measured", ha="center", transform=variance.transAxes)
    else:
        light = np.geomspace(1e-4, 1, 64)
        label = f"{noise.electrons_at_white:,.0f} electrons at white"
        variance.loglog(light, noise.variance(light), color="black", label=label)
        variance.loglog(transfer[0].clip(1e-4), transfer[1], "o", color=_INKS[1], label="measured")
        variance.legend()
    return _pixels(figure)


def plot_analysis(
    density: Array, fitted: Array, edges: Array, shares: Array, clips: Array
) -> Array:
    """DoLP's density and its fit; spread and headroom, as (2, bins) `shares`; units by clipping."""
    figure = Figure((13, 4.2), 100, layout="constrained")
    degree, gain, clipping = figure.subplots(1, 3)
    steps = np.linspace(0, 1, len(density) + 1)
    degree.stairs(density, steps, fill=True, color="#9ecae1", label="measured")
    degree.plot((steps[1:] + steps[:-1]) / 2, fitted, color="black", label="gamma plus uniform")
    degree.set(title="Degree of linear polarization", xlabel="DoLP", ylabel="Density")
    degree.legend()
    for row, label in zip(shares, ("exposure spread", "exact headroom"), strict=True):
        gain.stairs(100 * row, edges, label=label, lw=2)
    gain.set(title="Range added by the polarizers", xlabel="Bits", ylabel="Pixels (%)")
    gain.legend()
    clipping.bar(["1", "2", "3", "4"], 100 * clips[1:] / max(clips.sum(), 1))
    clipping.set(title="Clipping", xlabel="Photosites clipped in a unit", ylabel="Units (%)")
    return _pixels(figure)


def _pixels(figure: Figure) -> Array:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3]
