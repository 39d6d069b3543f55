"""Views cut from HDR images."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from polcam.sensor.layout import Array
from polcam.simulation.textures import Shape, blur, fractal, grey, log_uniform, rgb

_CELL = 8  # pixels; how finely views are aimed


@dataclass(frozen=True)
class Source:
    """An HDR image made ready for cutting views."""

    radiance: Array  # (rows, columns, RGB), positive, with a median of 1
    logarithm: Array
    aim: Array  # (rows / _CELL, columns / _CELL): cumulative odds, higher near highlights

    @classmethod
    def of(cls, image: Array) -> Source:
        radiance = (image / np.median(image[image > 0])).clip(1e-3, 1e6).astype(np.float32)
        cells = cv2.resize(grey(radiance), None, None, 1 / _CELL, 1 / _CELL, cv2.INTER_AREA)
        odds = 0.15 + (cells >= np.percentile(cells, 85))
        # A panorama's poles are smeared sideways.
        odds *= np.sin(np.linspace(0.1, np.pi - 0.1, len(cells)))[:, None] ** 2
        return cls(radiance, np.log(radiance), (odds.cumsum() / odds.sum()).reshape(cells.shape))


def view(rng: Generator, source: Source, shape: Shape, zoom: float) -> Array:
    """A turned, flipped and stretched part of the image, (rows, columns, RGB)."""
    rows = len(source.radiance)
    row, column = divmod(
        int(np.searchsorted(source.aim.ravel(), rng.random())), source.aim.shape[1]
    )
    zoom = max(zoom, 0.9 * shape[0] / rows)
    centre = np.array([column, row]) * _CELL + rng.normal(0, 0.2, 2) * shape[::-1] / zoom
    reach = min(0.5 * shape[0] / zoom, rows / 2)
    centre[1] = np.clip(centre[1], reach, rows - reach)
    turn = rng.normal(0, 0.15) if rng.random() < 0.8 else rng.uniform(-np.pi, np.pi)
    rotation = np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]])
    linear = rotation * np.exp(rng.normal(0, 0.1, 2)) * [rng.choice([-1, 1]), 1] / zoom
    matrix = np.column_stack([linear, centre - linear @ shape[::-1] / 2])
    # Cubic interpolation rings beside a sun unless it is done on logarithms.
    sharp = rng.random() < 0.5
    image = cv2.warpAffine(
        source.logarithm if sharp else source.radiance,
        matrix,
        shape[::-1],
        flags=(cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR) | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REFLECT,
    )
    return np.exp(image) if sharp else image


def regrade(rng: Generator, image: Array, saturation: float, contrast: float) -> Array:
    """Scale colourfulness and contrast, and sometimes turn the hues."""
    mean = np.full((3, 3), 1 / 3)
    chroma = np.eye(3) - mean
    if rng.random() < 0.25:
        chroma = cv2.Rodrigues(np.full(3, rng.normal(0, 0.6)))[0] @ chroma
    return np.exp(cv2.transform(np.log(image), contrast * mean + saturation * chroma).clip(-12, 14))


def matt(rng: Generator, image: Array) -> Array:
    """The image with its lights pressed down to the level of paint, which is near 1."""
    level = grey(image)
    knee = float(np.percentile(level[::8, ::8], rng.uniform(25, 95)))
    local = level if rng.random() < 0.5 else np.exp(blur(np.log(level), rng.uniform(3, 30)))
    pressed = image * rgb(1 / (knee + np.maximum(local, 0.6 * level)))
    return np.minimum(pressed, 2.5)


def grain(rng: Generator, shape: Shape) -> Array:
    """An RGB factor near 1: the fine texture that real surfaces have and enlarged images lack."""
    noise = fractal(
        rng, shape, log_uniform(rng, 2, 30), rng.uniform(0.6, 1), log_uniform(rng, 0.5, 3)
    )
    return rgb(np.exp(noise * log_uniform(rng, 0.005, 0.15)))
