"""The one virtual camera: a Stokes scene in, sensor codes out."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from polcam.polarimetry.stokes import intensity
from polcam.sensor import layout
from polcam.sensor.layout import Array
from polcam.sensor.noise import Noise


@dataclass(frozen=True)
class VirtualCamera:
    """An IMX250MYR with its noise, leaky polarizers, black level and converter."""

    bits: int = 12
    gain_db: float = 0.0
    black: float = 0.0  # as a share of the top code
    extinction: tuple[float, float, float] = (100.0, 200.0, 300.0)  # ratio for R, G, B
    noise: Noise = field(default_factory=Noise)
    analysers: Array | None = None  # (RGB, 4 angles, 3 Stokes), in place of `extinction`
    mono: bool = False  # an IMX250MZR, which sees the mean of the three colours

    @property
    def top_code(self) -> int:
        return (1 << self.bits) - 1

    def sample(self, scene: Array) -> Array:
        """The light on each photosite, as planes, without noise or clipping.

        `scene` is (3 Stokes, rows, columns, RGB) with one pixel a photosite, in whole periods.
        """
        planes = np.empty((4, 4, *(n // layout.PERIOD for n in scene.shape[1:3])), np.float32)
        for unit, angle, (rows, columns) in layout.sites():
            colour, seen = 1 if self.mono else layout.UNIT_COLOURS[unit], scene[:, rows, columns]
            contrast = 1 - 2 / (self.extinction[colour] + 1)
            stokes = seen.mean(-1) if self.mono else seen[..., colour]
            if self.analysers is None:
                planes[unit, angle] = intensity(stokes, angle, contrast)
            else:
                planes[unit, angle] = np.tensordot(self.analysers[colour, angle], stokes, 1)
        return np.maximum(planes, 0, out=planes)

    def with_noise(self, signal: Array, rng: np.random.Generator) -> Array:
        """A float32 signal, with white at 1, as it reaches the converter."""
        # A normal draw has the mean and variance of shot noise at a fifth of a Poisson draw's cost.
        deviation = np.sqrt(self.noise.at_gain(self.gain_db).variance(signal))
        return signal + deviation * rng.standard_normal(signal.shape, np.float32)

    def record(self, light: Array, rng: np.random.Generator) -> Array:
        """Right-aligned uint16 codes for light of any shape, where 1 reaches white at 0 dB."""
        # Light far over white must stay there whatever noise is drawn.
        signal = np.minimum(light * 10 ** (self.gain_db / 20), 4, dtype=np.float32)
        codes = (self.with_noise(signal, rng) * (1 - self.black) + self.black) * self.top_code
        return np.rint(codes.clip(0, self.top_code)).astype(np.uint16)

    def shoot(self, scene: Array, rng: np.random.Generator, exposure: float = 1.0) -> Array:
        """The (rows, columns) mosaic of codes for `scene` times `exposure`."""
        return layout.join(self.record(self.sample(scene) * exposure, rng))
