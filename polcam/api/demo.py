"""The whole chain on the mock camera, with no input, network or hardware."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from polcam.api.calibrate import calibrate
from polcam.api.capture import capture
from polcam.api.evaluate import evaluate
from polcam.api.merge import merge
from polcam.api.reconstruct import reconstruct
from polcam.camera.mock import Mock
from polcam.camera.plans import Plan
from polcam.display.sheet import sheet, shrunk
from polcam.display.views import render
from polcam.errors import PolcamError
from polcam.files import scenes
from polcam.files.exr import read_exr
from polcam.files.frames import files_in, frame_in, read_metadata
from polcam.files.previews import write_preview
from polcam.options import Method, Options
from polcam.sensor.images import StokesImage
from polcam.sensor.layout import Array

_FRAME = 12  # of the bracket; about a quarter of it clips
_METHODS: tuple[Method, ...] = ("phdr", "dsshdr-mosaic")
_FILES = ("camera.yaml", "truth.exr", "demo.exr", "report.html", "demo.png")
_DARKER_STOPS = -2


@dataclass(frozen=True)
class Demo:
    """The files that the demo wrote, and how one frame's result compares with the merge."""

    frame: Path
    profile: Path
    truth: Path
    exr: Path
    report: Path
    picture: Path
    stops_clipped: float  # mean error of S0 where units clipped, with the frame left as it was
    stops_reconstructed: float


def demo(
    folder: str | Path = "polcam-demo", on_command: Callable[[str], object] = lambda command: None
) -> Demo:
    """Capture a sun over water, calibrate, merge, reconstruct and evaluate, all in `folder`.

    Before each step, `on_command` gets the command that does the same.
    """
    session = Path(folder, "session")
    profile, truth, exr, report, picture = outputs = [Path(folder, name) for name in _FILES]
    taken = [path for path in (session, *outputs) if os.path.lexists(path)]
    if taken and not _is_a_demos(session, exr):
        raise PolcamError(taken[0], "exists and is not from an earlier demo", "Give another folder")

    def step(*words: object) -> None:
        on_command(shlex.join(["polcam", *map(str, words)]))

    step("capture", session, "--camera", "mock", "--bits", 8)
    (scene,) = capture(session, Plan(bits=8), Mock(seed=0))
    step("calibrate", scene, "-o", profile)
    calibrate(scene, profile)
    step("merge", scene, "--calib", profile, "-o", truth)
    merge(scene, truth, Options(calib=profile))
    options, chosen = Options(calib=profile, frame=_FRAME), ("--calib", profile, "--frame", _FRAME)
    step("reconstruct", scene, *chosen, "-o", exr)
    after = reconstruct(scene, exr, options)
    before = reconstruct(scene, None, replace(options, method="none"))
    write_preview(picture, _side_by_side(before, after))
    step("evaluate", scene, *chosen, "--method", ",".join(_METHODS), "-o", report)
    rows = evaluate([scene], [report], _METHODS, options=options).rows
    stops = {row.method: row.scores["stops"] for row in rows}
    frame = frame_in(scene, _FRAME)
    return Demo(frame, profile, truth, exr, report, picture, stops["none"], stops["dsshdr-mosaic"])


def _is_a_demos(session: Path, exr: Path) -> bool:
    try:
        if not os.path.lexists(session):
            return "simulated" in read_exr(exr).provenance.facts
        frames = [frame for scene in scenes.scenes_in(session) for frame in files_in(scene)[:1]]
        return scenes.is_session(session) and all(read_metadata(f).simulated for f in frames)
    except PolcamError:
        return False


def _side_by_side(before: StokesImage, after: StokesImage) -> Array:
    left, found = (shrunk(image, 408) for image in (before, after))
    pictures = {
        "The frame": render(left, "exposure"),
        f"The frame at {_DARKER_STOPS} stops": render(left, "exposure", _DARKER_STOPS),
        "The frame's DoLP": render(left, "dolp"),
        "Reconstructed, tone-mapped": render(found, "picture"),
        f"Reconstructed, at {_DARKER_STOPS} stops": render(found, "exposure", _DARKER_STOPS),
        "Reconstructed DoLP": render(found, "dolp"),
    }
    return sheet(pictures, columns=3)
