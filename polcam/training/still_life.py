"""Close-range scenes: painted, folded and glazed things under lamps, with Fresnel polarization."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from polcam.sensor.layout import Array
from polcam.simulation import textures
from polcam.simulation.optics import cover, fresnel, polarized
from polcam.simulation.textures import Shape, blur, fill_box, fractal, log_uniform, rgb, tint
from polcam.training import views
from polcam.training.views import Source

GLAZE_INDEX = 1.5
_ROOM = 128  # pixels across a picture of the surroundings as a mirrored ball shows them


def still_life(rng: Generator, sources: Sequence[Source], shape: Shape) -> Array:
    """A flat or folded backdrop with up to five things before it."""
    lamp = rng.normal([0, -0.3, 0.8], 0.5)
    lamp /= np.linalg.norm(lamp)
    room = _room(rng, sources, lamp)
    folded = rng.random() < 0.45
    height = _folds(rng, shape) if folded else fractal(rng, shape, max(shape), 0) * max(shape) / 12
    scene = _shade(rng, height, _albedo(rng, sources, shape), lamp, room, rng.random() < 0.25)
    for _ in range(rng.integers(0, 3 if folded else 6)):
        size = [int(side * rng.uniform(0.25, 0.95)) for side in shape]
        top, left = (rng.integers(side - part) for side, part in zip(shape, size, strict=True))
        behind = scene[:, top : top + size[0], left : left + size[1]]
        height, opacity = _thing(rng, (size[0], size[1]))
        behind *= rgb(1 - rng.uniform(0, 0.7) * blur(opacity, min(size) / 25))
        albedo = _albedo(rng, sources, (size[0], size[1]))
        cover(behind, _shade(rng, height, albedo, lamp, room, rng.random() < 0.55), opacity)
    scene *= lighting(rng, shape)
    return scene


def lighting(rng: Generator, shape: Shape) -> Array:
    """An RGB factor near 1: uneven light, sometimes crossed by cast shadows."""
    light = rgb(np.exp(fractal(rng, shape, max(shape) * 0.7, 0.3) * log_uniform(rng, 0.02, 0.4)))
    if rng.random() < 0.15:
        edge = fractal(rng, shape, max(shape) * rng.uniform(0.2, 0.8), rng.uniform(0.1, 0.5))
        lit = rgb((edge * log_uniform(rng, 2, 40) + 0.5).clip(0, 1))
        shade = np.exp(rng.uniform(0, 0.25) * np.array([-1, 0, 1])) * rng.uniform(0.12, 0.7)
        light *= lit + tint(1 - lit, shade)
    return light


def _albedo(rng: Generator, sources: Sequence[Source], shape: Shape) -> Array:
    kind = rng.random()
    if kind < 0.45:
        albedo = textures.painted(rng, shape)
    elif kind < 0.7:
        picture = views.view(
            rng, sources[int(rng.integers(len(sources)))], shape, rng.uniform(0.8, 3)
        )
        albedo = views.matt(rng, views.regrade(rng, picture, rng.uniform(0.8, 2.2), 1)) * 0.7
    else:
        albedo = tint(np.ones((*shape, 3), np.float32), textures.pigment(rng, 0.45))
    return albedo * views.grain(rng, shape)


def _folds(rng: Generator, shape: Shape) -> Array:
    """The height, in pixels, of cloth or crumpled paper."""
    scale = max(shape) * log_uniform(rng, 0.06, 0.35)
    waves = fractal(rng, shape, scale, rng.uniform(0.15, 0.4), log_uniform(rng, 0.4, 4))
    creased = np.sqrt(waves * waves + log_uniform(rng, 0.005, 1))
    return blur(textures.skew(rng, creased, 0.12), 1.5) * (scale * rng.uniform(0.1, 0.6))


def _thing(rng: Generator, shape: Shape) -> tuple[Array, Array]:
    """The height, in pixels, and the opacity of a rounded or slab-like object."""
    down, across = (np.linspace(-1.15, 1.15, side, dtype=np.float32) for side in shape)
    power = rng.choice([2, 2, 3, 8]).item()
    inside = 1 - np.abs(down[:, None]) ** power - np.abs(across) ** power
    inside += fractal(rng, shape, min(shape) / 3, 0.2).clip(-2, 1) * rng.uniform(0, 0.25)
    height = np.sqrt(np.maximum(inside, 0)) * (min(shape) * rng.uniform(0.15, 0.5))
    return height, (inside * (min(shape) / power / 2.5)).clip(0, 1)


def _room(rng: Generator, sources: Sequence[Source], lamp: Array) -> Array:
    """What glossy things reflect, by their normal: surroundings of mean 1, and a few lamps."""
    source = sources[int(rng.integers(len(sources)))].radiance
    room = cv2.resize(source[::2, ::2], (_ROOM, _ROOM), interpolation=cv2.INTER_AREA)
    room = np.ascontiguousarray(np.roll(room, rng.integers(_ROOM), 1) / room.mean())
    for k in range(rng.integers(0, 4)):
        at = (lamp[:2] * 0.6 + rng.normal(0, 0.3 * min(k, 1), 2) + 1) * _ROOM / 2
        half = np.exp(rng.uniform(0, 2.4, 2))
        fill_box(room, at - half, at + half, [log_uniform(rng, 8, 150)] * 3)
    return room


def _shade(
    rng: Generator, height: Array, albedo: Array, lamp: Array, room: Array, glossy: bool
) -> Array:
    """A surface's scene: coloured light from under it plus polarized light off its top."""
    shape = height.shape[0], height.shape[1]
    if rng.random() < 0.4:
        bump = log_uniform(rng, 3, 25)
        height = height + fractal(rng, shape, bump, 0.3) * (bump * log_uniform(rng, 0.005, 0.1))
    dx: Array = cv2.Sobel(height, -1, 1, 0, scale=-1 / 8) + rng.normal(0, 0.3)
    dy: Array = cv2.Sobel(height, -1, 0, 1, scale=-1 / 8) + rng.normal(0, 0.4)
    slope = dx * dx + dy * dy + 1e-8
    nz = 1 / np.sqrt(1 + slope)
    nx, ny = dx * nz, dy * nz
    x, y, z = lamp.tolist()
    ambient = rng.uniform(0.1, 1)
    light = np.maximum(nx * x + ny * y + nz * abs(z), 0) * (1 - ambient) + ambient * (1 + nz) / 2

    reflectance, degree = fresnel(nz, GLAZE_INDEX)
    seen = blur(room, log_uniform(rng, 0.5, 5) if glossy else rng.uniform(10, 25))
    gloss = cv2.remap(
        seen, (nx + 1) * (_ROOM / 2 - 1), (ny + 1) * (_ROOM / 2 - 1), cv2.INTER_LINEAR
    )
    gloss *= rgb(reflectance * (rng.uniform(0.4, 1.3) if glossy else rng.uniform(0.05, 0.5)))
    if glossy and rng.random() < 0.12:  # metal: all gloss, tinted, and weakly polarized
        gloss, light, degree = gloss * albedo * 12, light * 0.1, degree * 0.2
    # Gloss is polarized across the plane of incidence; light from under the surface, along it.
    q, u = (dy * dy - dx * dx) / slope, 2 * dx * dy / slope
    under = rng.uniform(0.03, 0.3) * (1 - nz) ** 1.5
    scene = polarized(albedo * rgb(light), -under * q, -under * u)
    scene += polarized(gloss, degree * q, degree * u)
    return scene
