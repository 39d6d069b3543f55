"""A camera with no hardware: the virtual camera, with a real one's habits and faults."""

from __future__ import annotations

import dataclasses
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from polcam.camera.plans import LONGEST_US, Plan
from polcam.camera.protocol import Miss, Setup, Shot
from polcam.errors import PolcamError
from polcam.files.exr import read_any_exr
from polcam.options import check_choice, check_range
from polcam.sensor import layout, packing
from polcam.sensor.frame import Metadata
from polcam.sensor.scene import Flat
from polcam.simulation import flaws
from polcam.simulation.camera import VirtualCamera
from polcam.simulation.stage import builtin_scene, on_sensor
from polcam.simulation.textures import blur

Fault = Literal[
    "incomplete", "dropped", "timeout", "stale", "mislabelled", "unplugged", "flicker", "movement"
]
SHORTEST_US = 21
_STEP_US = 7  # exposures come in whole sensor lines
_FRAME_US = 13_333


@dataclass
class Bench:
    """What hands can change while the mock runs."""

    blur: float = 0.0  # the lens's defocus, in photosites
    even: tuple[float, float, float] | None = None  # S0, S1, S2 of a light that fills the view
    unplugged: bool = False

    def set_up(self, flat: Flat | None) -> None:
        """As a step of the guided calibration asks: the cap, or a flat."""
        angle = flat and flat.polarizer_deg
        double = np.radians(2 * (angle or 0))
        turn = (0.0, 0.0) if angle is None else (float(np.cos(double)), float(np.sin(double)))
        self.even = (1.0, *turn) if flat else (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Mock:
    """What the mock camera sees, and what goes wrong with it."""

    scene: Path | None = None  # an EXR; the built-in scene if None
    faults: Mapping[Fault, float] = field(
        default_factory=dict
    )  # the chance of each, for each frame
    seed: int | None = None
    flawed: bool = False  # with uneven polarizers, vignetting and hot photosites
    bench: Bench = field(default_factory=Bench)

    def __post_init__(self) -> None:
        for fault, chance in self.faults.items():
            check_choice("--mock-faults", fault, Fault)
            check_range("--mock-faults", chance, 0, 1)


def _staged(path: Path) -> layout.Array:
    """An HDR image, scaled to a millisecond if its exposure is known."""
    image = read_any_exr(path)[0]
    return image.stokes * np.float32(1e-3 / (image.exposure_s or 1e-3))


class MockCamera:
    """The `Camera` protocol on the virtual camera."""

    def __init__(self, mock: Mock) -> None:
        self.mock, self._rng = mock, np.random.default_rng(mock.seed)
        self._scene = builtin_scene() if mock.scene is None else _staged(Path(mock.scene))
        self._lit_for: Bench | None = None
        self._frames, self._clock_us, self._last_us = 0, 0.0, 5000.0

    def configure(self, plan: Plan) -> Setup:
        self._camera = VirtualCamera(
            plan.bits,
            plan.gain_db,
            plan.black_percent / 100,
            analysers=flaws.analysers() if self.mock.flawed else None,
            mono=plan.sensor == "mono",
        )
        self._plan, self._lit_for = plan, None
        white = 255 if plan.bits == 8 else packing.WHITE_LEFT_ALIGNED
        metadata = Metadata(
            version=1,
            pixel_format="8" if plan.bits == 8 else "16",
            size=plan.region[2:],
            offset=plan.region[:2],
            black=round(self._camera.black * white, 2),
            white=white,
            sensor=plan.sensor,
            gain_db=plan.gain_db,
            camera="polcam mock",
            serial="mock",
            simulated=True,
        )
        return Setup(metadata, SHORTEST_US, LONGEST_US)

    def shoot(self, exposures_us: Sequence[float]) -> Generator[Shot | Miss, None, None]:
        for index, requested in enumerate(exposures_us):
            faults = {
                name for name, chance in self.mock.faults.items() if self._rng.random() < chance
            }
            set_us = float(max(round(requested / _STEP_US) * _STEP_US, SHORTEST_US))
            exposed_us = self._last_us if faults & {"stale", "mislabelled"} else set_us
            self._frames, self._last_us = self._frames + 1, set_us
            self._clock_us += max(exposed_us, _FRAME_US)
            if "unplugged" in faults or self.mock.bench.unplugged:
                raise PolcamError("camera", "it is no longer connected", "Check the cable")
            if "timeout" in faults:
                yield Miss("no frame came in time")
                return
            if "incomplete" in faults:
                yield Miss("a frame was incomplete")
            elif "dropped" not in faults:
                reported_us = exposed_us if "stale" in faults else set_us
                codes = self._expose(exposed_us, faults)
                yield Shot(
                    index, codes, set_us, reported_us, self._frames, round(self._clock_us * 1000)
                )

    def _light_per_us(self) -> layout.Array:
        plan, bench = self._plan, dataclasses.replace(self.mock.bench)
        if self._lit_for != bench:
            even = (0, 0, 0) if plan.kind == "dark" else bench.even
            scene = (
                self._scene
                if even is None
                else np.ones((3, 2, 2, 3), "f4") * np.reshape(even, (3, 1, 1, 1))
            )
            seen = on_sensor(scene.astype(np.float32), plan.region)
            if bench.blur:
                seen = np.array([blur(plane, bench.blur) for plane in seen])
            light = layout.join(self._camera.sample(seen)) * np.float32(1e-3)
            self._light = flaws.spoilt(light, plan.region) if self.mock.flawed else light
            self._lit_for = bench
        return self._light

    def _expose(self, exposure_us: float, faults: set[Fault]) -> layout.Array:
        if "flicker" in faults:
            exposure_us *= self._rng.uniform(0.5, 0.8)
        light = self._light_per_us() * np.float32(exposure_us)
        if "movement" in faults:
            light = np.roll(light, 4 * layout.PERIOD, (0, 1))
        codes = self._camera.record(light, self._rng)
        return codes.astype(np.uint8) if self._camera.bits == 8 else codes << 4

    def temperature_c(self) -> float | None:
        return None

    def close(self) -> None:
        pass
