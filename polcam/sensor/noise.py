"""The sensor's noise."""

from __future__ import annotations

from dataclasses import dataclass

from polcam.sensor.layout import Array


@dataclass(frozen=True)
class Noise:
    """Shot and read noise in electrons. The defaults are the IMX250's at 0 dB."""

    electrons_at_white: float = 10_500.0
    read_electrons: float = 2.4

    def at_gain(self, gain_db: float) -> Noise:
        """Gain brings white nearer, so fewer electrons reach it."""
        return Noise(self.electrons_at_white / 10 ** (gain_db / 20), self.read_electrons)

    def variance(self, signal: Array) -> Array:
        """The variance of a non-negative signal, both with white at 1."""
        floor = (self.read_electrons / self.electrons_at_white) ** 2
        return signal * (1 / self.electrons_at_white) + floor
