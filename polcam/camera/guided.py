"""The guided calibration: darks and flats, each checked while the user can still take it again."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from polcam.calibration import flats
from polcam.calibration.darks import measure_darks
from polcam.camera.plans import Plan
from polcam.camera.protocol import Camera, Setup
from polcam.camera.recorder import Captured, Recorder
from polcam.errors import PolcamError
from polcam.files import scenes
from polcam.files.frames import read_frame
from polcam.options import DEFAULTS
from polcam.radiometry.linear import linearize
from polcam.sensor.frame import Labels
from polcam.sensor.scene import Flat

_DARKS_US = (
    100.0,
    20_000.0,
    200_000.0,
)  # the short one for black and noise, the long for hot sites
_TRIES = 5


@dataclass(frozen=True)
class Step:
    instruction: str
    flat: Flat | None = None  # dark frames if None


STEPS = (
    Step("Cap the lens."),
    Step(
        "Uncap the lens, cover it with a white diffuser, and aim it at a steady, even light.",
        Flat(),
    ),
    *(
        Step(
            f"Put a linear polarizer behind the diffuser, with its axis at {angle} degrees.",
            Flat(polarizer_deg=angle),
        )
        for angle in range(0, 180, 30)
    ),
)


def guide(
    camera: Camera,
    setup: Setup,
    plan: Plan,
    session: Path,
    labels: Labels,
    ready: Callable[[Step], bool],
    on_scene: Callable[[Captured], object],
) -> list[Path]:
    """Take each step once `ready` says so; False ends the walk. Returns the good scenes."""
    folders: list[Path] = []
    dark = replace(plan, kind="dark", exposures_us=_DARKS_US)
    metered = replace(plan, kind="snapshot", meter=True)
    for step in STEPS:
        for _ in range(_TRIES):
            if not ready(step):
                return folders
            taken = Recorder(camera, setup, metered if step.flat else dark, session).record(
                labels, step.flat
            )
            scene = taken.scene
            try:
                _check(taken, step, plan)
            except PolcamError as error:
                scene = replace(scene, rejected=True, reason=f"It {error.cause}. {error.remedy}.")
                scenes.write_scene(taken.folder, scene)
            on_scene(Captured(taken.folder, scene, ()))
            if not scene.rejected:
                folders.append(taken.folder)
                break
        else:
            raise PolcamError(
                session, f"a step failed {_TRIES} times", "Mend the set-up, and start again"
            )
    return folders


def _check(taken: Captured, step: Step, plan: Plan) -> None:
    if step.flat is None:
        measure_darks(read_frame(taken.folder / name, DEFAULTS) for name in taken.scene.frames)
        if taken.scene.verdict and taken.scene.verdict.dark_percent < 50 and plan.gain_db < 12:
            raise PolcamError(taken.folder, "shows light", "Cap the lens")
        return
    mosaic = linearize(read_frame(taken.folder, DEFAULTS))
    reading = flats.Reading.of(mosaic, step.flat.polarizer_deg)
    flats.fit_vignetting(mosaic, plan.region)
    if step.flat.polarizer_deg is None:
        flats.fit_gains(reading)
    else:
        flats.check_angle(reading)
