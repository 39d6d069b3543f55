"""A self-made outdoor scene: sun, clouds and a polarized sky over hills, trees and water."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from polcam.sensor.layout import Array
from polcam.simulation.optics import cover, fresnel, polarized
from polcam.simulation.textures import Shape, blur, fractal, log_uniform, pigment, rgb, tint

WATER_INDEX = 1.33


def landscape(rng: Generator, shape: Shape, water: bool = True) -> Array:
    """A scene, (3 Stokes, rows, columns, RGB), whose clear sky has an S0 of about 1."""
    horizon = int(shape[0] * (rng.uniform(0.3, 0.6) if water else rng.uniform(0.7, 1)))
    sun = rng.uniform(-0.2, 1.2) * shape[1], rng.uniform(-0.5, 0.7) * horizon
    scene = _sky(rng, shape, horizon, sun)
    light = log_uniform(rng, 0.15, 1.2)
    for depth in np.sort(rng.random(rng.integers(1, 4)))[::-1]:
        _raise_land(rng, scene, horizon, light, float(depth))
    if water:
        _flood(rng, scene, horizon)
    return scene


def _sky(rng: Generator, shape: Shape, horizon: int, sun: tuple[float, float]) -> Array:
    rows, columns = np.indices(shape, np.float32)
    radians_per_pixel = rng.uniform(0.4, 1.4) / max(shape)
    right, up = (columns - sun[0]) * radians_per_pixel, (sun[1] - rows) * radians_per_pixel
    squared = right * right + up * up + 1e-8
    haze = rgb(np.exp(-np.abs(horizon - rows) * (radians_per_pixel / rng.uniform(0.1, 0.5))))
    warmth = np.exp(rng.uniform(0, 0.5) * np.array([1, 0, -1.3]))
    blue = np.exp(rng.uniform(0, 0.7) * np.array([-1, 0, 0.8]))
    clear = tint(1 - haze, 0.7 * blue) + tint(haze, rng.uniform(0.9, 2) * np.sqrt(warmth))

    # Rayleigh scattering polarizes at right angles to the sun, and more so away from it.
    sine = np.sin(np.sqrt(squared) + rng.uniform(0, 0.6)) ** 2
    degree = rng.uniform(0.2, 0.8) * sine / (2 - sine) / squared
    scene = polarized(clear, degree * (up * up - right * right), -2 * degree * right * up)

    scale = max(shape) * rng.uniform(0.05, 0.3)
    density = fractal(rng, shape, scale, rng.uniform(0.45, 0.62), rng.uniform(1.5, 4))
    opacity = ((density + rng.normal(-0.2, 1.2)) * rng.uniform(0.5, 2)).clip(0, 1)
    cloud = np.zeros_like(scene)
    cloud[0] = rgb(np.exp(rng.normal(0, 0.2) * density) * rng.uniform(1, 3))
    cover(scene, cloud, opacity)

    aureole = log_uniform(rng, 0.02, 0.6) / (np.sqrt(squared) + 0.01) ** rng.uniform(1, 1.5)
    disc = (
        log_uniform(rng, 30, 3000) * np.exp(-(np.minimum(squared / 1e-4, 8) ** 2)) * (1 - opacity)
    )
    scene[0] += tint(rgb(aureole + disc), warmth)
    return scene


def _raise_land(rng: Generator, scene: Array, horizon: int, light: float, depth: float) -> None:
    """Add a ridge with foliage and bare trees; `depth` in [0, 1] fades it into the haze."""
    shape = scene.shape[1], scene.shape[2]
    height = horizon * rng.uniform(0.05, 0.45)
    ridge = horizon - height * (0.8 + 0.5 * fractal(rng, (1, shape[1]), shape[1] / 3, 0.55))
    leaves = fractal(rng, shape, log_uniform(rng, 8, 50), rng.uniform(0.7, 1))
    inside = np.arange(shape[0], dtype=np.float32)[:, None] - ridge
    opacity = (inside / (height * log_uniform(rng, 0.02, 0.5)) + leaves) * 3
    trees = np.zeros(shape, np.uint8)
    for column in rng.integers(shape[1], size=rng.poisson(1.5)):
        _grow(
            rng, trees, np.array([column, ridge[0, column] + 5]), horizon * rng.uniform(0.05, 0.2)
        )
    colour = np.sqrt(pigment(rng, 0.4) * np.array([0.12, 0.15, 0.05])) * light
    texture = np.exp(rng.uniform(0.15, 0.6) * fractal(rng, shape, 30, 0.9))
    radiance = tint(rgb(texture), colour) + 0.12 * depth**2
    q, u = (rng.normal(0, 0.06) + 0.04 * fractal(rng, shape, 20, 0) for _ in range(2))
    cover(scene, polarized(radiance, q, u), np.maximum(opacity.clip(0, 1), trees / np.float32(255)))


def _grow(rng: Generator, canvas: Array, root: Array, length: float) -> None:
    """Draw a bare tree, forking all its tips at once."""
    tips, headings = root[None], np.array([-np.pi / 2])
    for _ in range(rng.integers(5, 9)):
        reach = length * rng.uniform(0.6, 1.3, (len(tips), 1))
        ends = tips + reach * np.stack([np.cos(headings), np.sin(headings)], 1)
        lines = list(np.stack([tips, ends], 1).astype(np.int32))
        cv2.polylines(canvas, lines, False, (255,), max(1, int(length / 14)), cv2.LINE_AA)
        tips, length = np.repeat(ends, 2, 0), length * 0.72
        headings = np.repeat(headings, 2) + rng.normal(0, 0.45, len(tips))


def _flood(rng: Generator, scene: Array, horizon: int) -> None:
    """Replace all below the horizon by rippled water that mirrors what is above."""
    shape = scene.shape[1] - horizon, scene.shape[2]
    below, columns = np.indices(shape, np.float32)
    nearness = (below + 1) / shape[0]
    # Ripples of one size on the water shrink towards the horizon.
    across = (columns - shape[1] / 2) / (0.5 + nearness) + shape[1]
    away = np.log(1 + 6 * nearness) * shape[0]
    scale, steepness = log_uniform(rng, 6, 30), log_uniform(rng, 0.02, 0.2)
    tilt, roll = (
        cv2.remap(ripples, across, away, cv2.INTER_LINEAR) * steepness
        for ripples in (
            fractal(rng, (2 * shape[0], 2 * shape[1]), scale, 0.45, 3) for _ in range(2)
        )
    )
    source_rows = (horizon - below * 0.8 + tilt * shape[0] * (0.5 + nearness)).clip(0, horizon - 1)
    sky = blur(scene[0], rng.uniform(1, 4))
    source_columns = (columns + roll * shape[0] * nearness * 0.5).clip(0, shape[1] - 1)
    mirrored = cv2.remap(sky, source_columns, source_rows, cv2.INTER_LINEAR)
    cosine = (0.05 + nearness * rng.uniform(0.2, 0.6) - tilt / 2).clip(0.02, 1)
    reflectance, degree = fresnel(cosine, WATER_INDEX)
    surface = polarized(mirrored * rgb(reflectance), degree * np.cos(roll), degree * np.sin(roll))
    surface[0] += np.array([0.5, 0.9, 1], np.float32) * log_uniform(rng, 0.005, 0.06)
    scene[:, horizon:] = surface
