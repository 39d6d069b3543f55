"""The kinds of training scene, and the lens that they are all seen through.

A scene is (3 Stokes, rows, columns, RGB) in float32, at one pixel a photosite and of any scale.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from polcam.sensor.layout import Array
from polcam.simulation import textures
from polcam.simulation.landscape import landscape
from polcam.simulation.polarization import polarize
from polcam.simulation.textures import Shape, blur, log_uniform, rgb
from polcam.training import views
from polcam.training.still_life import lighting, still_life
from polcam.training.views import Source


def _pick(rng: Generator, sources: Sequence[Source], shape: Shape, zoom: float) -> Array:
    return views.view(rng, sources[int(rng.integers(len(sources)))], shape, zoom)


def _panorama(rng: Generator, sources: Sequence[Source], shape: Shape) -> Array:
    """An HDR image with its lights as bright as they were."""
    image = _pick(rng, sources, shape, log_uniform(rng, 0.9, 4.2) * max(1, shape[0] / 640))
    if rng.random() < 0.6:
        image = views.regrade(rng, image, log_uniform(rng, 0.7, 1.7), rng.uniform(0.8, 1.2))
    return polarize(rng, image, log_uniform(rng, 0.02, 0.5))


def _matt(rng: Generator, sources: Sequence[Source], shape: Shape) -> Array:
    """An HDR image whose brightest parts have become paint."""
    image = _pick(rng, sources, shape, log_uniform(rng, 0.6, 3))
    image = views.matt(
        rng, views.regrade(rng, image, log_uniform(rng, 0.6, 2.2), rng.uniform(0.5, 1.2))
    )
    image *= lighting(rng, shape) * views.grain(rng, shape)
    return polarize(rng, image, log_uniform(rng, 0.015, 0.3))


def _print(rng: Generator, sources: Sequence[Source], shape: Shape) -> Array:
    """Posters, pages and facades."""
    image = textures.painted(rng, shape) * lighting(rng, shape) * views.grain(rng, shape)
    if rng.random() < 0.5:
        image *= views.matt(rng, _pick(rng, sources, shape, rng.uniform(1, 4))) ** rng.uniform(
            0.1, 0.6
        )
    return polarize(rng, image, log_uniform(rng, 0.015, 0.3))


def _landscape(rng: Generator, sources: Sequence[Source], shape: Shape) -> Array:
    return landscape(rng, shape, water=rng.random() < 0.5)


KINDS: dict[str, Callable[[Generator, Sequence[Source], Shape], Array]] = {
    "panorama": _panorama,
    "matt": _matt,
    "print": _print,
    "still_life": still_life,
    "landscape": _landscape,
}


def make_scene(rng: Generator, kind: str, sources: Sequence[Source], side: int) -> Array:
    """A square scene of one of the `KINDS`, as a lens delivers it to the sensor."""
    scene = KINDS[kind](rng, sources, (side, side))
    # HDR photographs have been through a lens already.
    drawn = kind != "panorama"
    if rng.random() < (0.85 if drawn else 0.25):
        sigma = log_uniform(rng, 0.45, 2.2)
        for plane in scene:
            plane[:] = blur(plane, sigma)
    if rng.random() < (0.6 if drawn else 0.15):
        glare = np.minimum(scene[0], 300 * scene[0].mean())
        scene[0] += blur(glare, log_uniform(rng, 4, 60)) * log_uniform(rng, 0.005, 0.08)
    if rng.random() < (0.4 if drawn else 0.1):  # lateral chromatic aberration
        shift = rng.normal(0, 0.5, 2)
        for plane in scene:
            red, green, blue = cv2.split(plane)
            plane[:] = cv2.merge([_shifted(red, shift), green, _shifted(blue, -shift)])
    if rng.random() < (0.4 if drawn else 0.1):  # haze, or a black level that was left in
        scene[0] += float(np.median(scene[0, ::8, ::8])) * log_uniform(rng, 0.03, 1.2)
    if rng.random() < 0.04:  # grey scenes, which are all that the monochrome sensor sees
        for plane in scene:
            plane[:] = rgb(textures.grey(plane))
    if rng.random() < 0.05:
        _filter(scene, rng.uniform(0, 2 * np.pi), rng.uniform(0.6, 0.98))
    return scene


def _shifted(image: Array, shift: Array) -> Array:
    matrix = np.column_stack([np.eye(2), shift])
    return cv2.warpAffine(image, matrix, image.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def _filter(scene: Array, double_angle: float, degree: float) -> None:
    """Put a polarizer before the lens, in place."""
    cosine, sine = float(np.cos(double_angle)), float(np.sin(double_angle))
    scene[0] += 0.9 * (cosine * scene[1] + sine * scene[2])
    scene[1], scene[2] = scene[0] * (degree * cosine), scene[0] * (degree * sine)
