"""A plausible polarization for images that carry none."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from polcam.polarimetry.stokes import TINY
from polcam.sensor.layout import Array
from polcam.simulation.optics import polarized
from polcam.simulation.textures import fractal, log_uniform, rgb, tint


def polarize(rng: Generator, image: Array, typical_dolp: float) -> Array:
    """A scene whose polarization is a random function of colour, brightness and place.

    It therefore changes where the image has edges, as it does from one material to the next.
    """
    shape = image.shape[0], image.shape[1]
    logarithm = np.log(image)
    basis = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0, -1, 1]])
    weights = rng.normal(0, 1, (3, 3)) * [0.5, 1.5, 1.5] * log_uniform(rng, 0.25, 1.6)
    place = [fractal(rng, shape, max(shape) * log_uniform(rng, 0.15, 1.5), 0) for _ in range(3)]
    waves = np.sin(
        cv2.transform(logarithm, weights @ basis) + cv2.merge(place) * rng.uniform(0.3, 1.5)
    )
    mixing = np.column_stack([rng.normal(0, 0.6, (2, 3)), rng.normal(0, 0.45, 2)]) * typical_dolp
    q, u = cv2.split(cv2.transform(waves, mixing))
    if rng.random() < 0.3:
        q = q + fractal(rng, shape, log_uniform(rng, 3, 30), 0.7) * (0.25 * typical_dolp)
    limit = 1 / np.sqrt(1 + q * q + u * u)
    scene = polarized(image, q * limit, u * limit)
    if rng.random() < 0.5:
        # Umov's law: the colour that a surface reflects least is the most polarized.
        darkness = np.exp(cv2.transform(logarithm, (1 / 3 - np.eye(3)) * rng.uniform(0, 0.8)))
        darkness = tint(darkness, np.exp(rng.normal(0, 0.08, 3)))
        scene[1:] *= np.minimum(darkness, rgb(1 / (cv2.magnitude(q, u) * limit + 1e-3)))
    return scene


def diversify(rng: Generator, scene: Array) -> None:
    """Add, in place, polarization that differs between colours or that runs along edges.

    Stressed plastic, screens and coatings give the first; rims seen at grazing angles, the second.
    """
    s0, *polarized_parts = scene
    if rng.random() < 0.35:
        mixing = log_uniform(rng, 0.02, 0.3) * np.where(np.eye(3), 1, rng.uniform(0, 0.5))
        for part in polarized_parts:
            part += cv2.transform(s0, rng.normal(0, mixing)).clip(-0.7 * s0, 0.7 * s0)
    if rng.random() < 0.3:
        dx, dy = (cv2.Sobel(s0, -1, x, 1 - x, scale=1 / 8) for x in (1, 0))
        strength = log_uniform(rng, 0.05, 0.5)
        for part in polarized_parts:
            across, down = rng.normal(0, strength, 2).tolist()
            part += (across * dx + down * dy).clip(-0.5 * s0, 0.5 * s0)
    scene[1:] /= np.maximum(np.sqrt(scene[1] ** 2 + scene[2] ** 2) / (s0 + TINY), 1)
