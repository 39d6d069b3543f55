"""Random fields and painted patterns, as float32 (rows, columns) or (rows, columns, RGB)."""

from __future__ import annotations

import math
import string

import cv2
import numpy as np
from numpy.random import Generator

from polcam.sensor.layout import Array

Shape = tuple[int, int]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def rgb(grey: Array) -> Array:
    """Three equal channels: NumPy is several times slower broadcasting over a short last axis."""
    return cv2.cvtColor(grey.astype(np.float32, copy=False), cv2.COLOR_GRAY2RGB)


def tint(image: Array, gains: Array) -> Array:
    """An RGB image times one gain for each colour."""
    return cv2.transform(image, np.diag(gains))


def grey(image: Array) -> Array:
    return cv2.transform(image, np.full((1, 3), 1 / 3))


def blur(image: Array, sigma: float) -> Array:
    """A Gaussian blur, taken at a lower resolution when it is wide."""
    if sigma < 4:
        return cv2.GaussianBlur(image, (0, 0), sigma)
    rows, columns = image.shape[:2]
    return cv2.resize(blur(cv2.pyrDown(image), sigma / 2), (columns, rows))


def fractal(
    rng: Generator, shape: Shape, scale: float, roughness: float = 0.5, stretch: float = 1.0
) -> Array:
    """Noise of about unit deviation whose largest features span `scale` pixels.

    Each finer octave has `roughness` times the amplitude; `stretch` widens features sideways.
    """
    field: Array = np.zeros((2, 2), np.float32)
    amplitude = math.sqrt(1 - min(roughness, 0.9) ** 2)
    while True:
        grid = (int(shape[1] / scale / stretch) + 3, int(shape[0] / scale) + 3)
        field = np.asarray(cv2.resize(field, grid, interpolation=cv2.INTER_CUBIC), np.float32)
        field += amplitude * rng.standard_normal(field.shape, np.float32)
        scale, amplitude = scale / 2, amplitude * roughness
        if scale < 2 or amplitude < 0.003:
            return cv2.resize(field, shape[::-1], interpolation=cv2.INTER_CUBIC)


def pigment(rng: Generator, saturation: float) -> Array:
    """An RGB reflectance. Whites and greys are as common as they are among painted things."""
    white = rng.random() < 0.22
    if white or rng.random() < 0.2:
        saturation *= 0.15
    colour = np.exp(rng.normal(0, saturation, 3) + rng.normal(0, saturation) * np.array([1, 0, -1]))
    lightness = rng.uniform(0.75, 0.95) if white else rng.uniform(0.15, 0.92) ** 2
    return (colour / colour.max() * lightness).astype(np.float32)


def skew(rng: Generator, image: Array, amount: float) -> Array:
    """The image seen at a slant, mirrored past its edges."""
    rows, columns = image.shape[:2]
    corners = np.array([[0, 0], [columns, 0], [columns, rows], [0, rows]], np.float32)
    moved = (corners + rng.normal(0, amount * min(rows, columns), (4, 2))).astype(np.float32)
    matrix = cv2.getPerspectiveTransform(corners, moved)
    return cv2.warpPerspective(image, matrix, (columns, rows), borderMode=cv2.BORDER_REFLECT)


def painted(rng: Generator, shape: Shape) -> Array:
    """An RGB reflectance of overlapping shapes, strokes, lettering and grids, in a few pigments."""
    saturation = rng.uniform(0.1, 0.8)
    # Drawing is smoothed only in 8 bits; square roots keep dark pigments apart there.
    palette = [np.sqrt(pigment(rng, saturation)) * 255 for _ in range(rng.integers(2, 10))]
    canvas = np.empty((*shape, 3), np.uint8)
    cv2.rectangle(canvas, (0, 0), shape[::-1], palette[0].tolist(), -1)
    kinds = rng.dirichlet(np.full(len(_MARKS), 0.6))
    count = int(log_uniform(rng, 8, 120))
    sizes = np.sort(np.exp(rng.uniform(math.log(6), math.log(0.5 * max(shape)), count)))[::-1]
    variation = log_uniform(rng, 0.005, 0.12)
    for size, kind in zip(sizes, rng.choice(len(_MARKS), count, p=kinds), strict=True):
        colour = palette[rng.integers(len(palette))] * (1 - variation * rng.random())
        _MARKS[kind](rng, canvas, rng.random(2) * shape[::-1], float(size), colour.tolist())
    linear = np.square(canvas.astype(np.float32) * (1 / 255)) + 0.004
    return skew(rng, linear, rng.uniform(0.01, 0.14))


def _disc(rng: Generator, canvas: Array, at: Array, size: float, colour: list[float]) -> None:
    box = (at.tolist(), (size * 2, size * rng.uniform(0.2, 2)), rng.uniform(0, 180))
    cv2.ellipse(canvas, box, colour, -1 if rng.random() < 0.8 else 2, cv2.LINE_AA)


def _polygon(rng: Generator, canvas: Array, at: Array, size: float, colour: list[float]) -> None:
    points = at + rng.normal(0, size * 0.7, (rng.integers(3, 7), 2))
    cv2.fillPoly(canvas, [points.astype(np.int32)], colour, cv2.LINE_AA)


def _box(rng: Generator, canvas: Array, at: Array, size: float, colour: list[float]) -> None:
    half = size * np.exp(rng.normal(-0.4, 0.7, 2))
    fill_box(canvas, at - half, at + half, colour)


def fill_box(canvas: Array, corner: Array, opposite: Array, colour: list[float]) -> None:
    cv2.rectangle(canvas, corner.astype(int).tolist(), opposite.astype(int).tolist(), colour, -1)


def _strokes(rng: Generator, canvas: Array, at: Array, size: float, colour: list[float]) -> None:
    steps = rng.normal(0, size / 5, 2) + np.cumsum(rng.normal(0, size / 20, (8, 2)), 0)
    curve, pitch = at + np.cumsum(steps, 0), rng.normal(0, 3 + size / 12, 2)
    lines = [(curve + k * pitch).astype(np.int32) for k in range(rng.integers(1, 10))]
    cv2.polylines(canvas, lines, False, colour, int(log_uniform(rng, 1, 6)), cv2.LINE_AA)


def _lettering(rng: Generator, canvas: Array, at: Array, size: float, colour: list[float]) -> None:
    height = 6 + size / 4
    for line in range(rng.integers(1, 4)):
        text = "".join(rng.choice(list(string.ascii_letters + "    "), 10))
        origin = (int(at[0] - size), int(at[1] + 1.5 * height * line))
        font, weight = int(rng.integers(5)), 1 + int(height / 14)
        cv2.putText(canvas, text, origin, font, height / 22, colour, weight, cv2.LINE_AA)


def _grid(rng: Generator, canvas: Array, at: Array, size: float, colour: list[float]) -> None:
    """Windows, tiles or a chequerboard."""
    cells = rng.integers(2, 9, 2)
    pitch = np.maximum(2 * size / cells, 3)
    chequered = rng.random() < 0.4
    fill = pitch * (1 if chequered else rng.uniform(0.4, 0.95, 2))
    for cell in np.ndindex(*cells):
        if (sum(cell) % 2 if chequered else 1) and rng.random() < 0.93:
            corner = at - size + pitch * cell
            fill_box(canvas, corner, corner + fill, colour)


_MARKS = (_disc, _polygon, _box, _strokes, _lettering, _grid)
