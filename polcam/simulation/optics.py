"""How surfaces polarize light. Scenes are (3 Stokes, rows, columns, RGB), float32."""

from __future__ import annotations

import numpy as np

from polcam.sensor.layout import Array
from polcam.simulation.textures import rgb


def fresnel(cosine: Array, index: float) -> tuple[Array, Array]:
    """A dielectric's reflectance and the DoLP of the reflection, by the cosine of incidence."""
    inside = np.sqrt(1 - (1 - cosine * cosine) / index**2)
    across = ((cosine - index * inside) / (cosine + index * inside)) ** 2
    along = ((index * cosine - inside) / (index * cosine + inside)) ** 2
    return (across + along) / 2, (across - along) / (across + along)


def polarized(radiance: Array, q: Array, u: Array) -> Array:
    """The scene with this RGB radiance and with S1/S0 and S2/S0, (rows, columns), of q and u."""
    scene = np.empty((3, *radiance.shape), np.float32)
    scene[0] = radiance
    np.multiply(radiance, rgb(q), out=scene[1])
    np.multiply(radiance, rgb(u), out=scene[2])
    return scene


def cover(scene: Array, front: Array, opacity: Array) -> None:
    """Lay one scene over another, in place; `opacity` is (rows, columns) in [0, 1]."""
    weight = rgb(opacity)
    scene *= 1 - weight
    scene += front * weight
