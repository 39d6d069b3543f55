"""The main job on a simulated frame, with no input, network or hardware."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from polcam.api.reconstruct import reconstruct
from polcam.display.sheet import sheet, shrunk
from polcam.display.views import render
from polcam.errors import PolcamError
from polcam.files.frames import read_metadata, write_frame
from polcam.files.rasters import write_picture
from polcam.options import Options
from polcam.sensor.frame import Metadata
from polcam.sensor.layout import FULL_SHAPE
from polcam.simulation.camera import VirtualCamera
from polcam.simulation.stage import builtin_scene, on_sensor

_CLIPPED_PERCENT = 25
_DARKER_STOPS = -2


@dataclass(frozen=True)
class Demo:
    """The files that the demo wrote, and how its result compares with the simulated truth."""

    frame: Path
    exr: Path
    picture: Path
    stops_clipped: float  # mean error of S0 where units clipped, with the frame left as it was
    stops_reconstructed: float


def demo(folder: str | Path = "polcam-demo") -> Demo:
    """Photograph a simulated sun over water, overexposed, and reconstruct it in `folder`."""
    frame, exr, picture = (Path(folder, f"demo.{ending}") for ending in ("raw", "exr", "png"))
    taken = [path for path in (frame, exr, picture) if os.path.lexists(path)]
    if taken and not read_metadata(frame).simulated:
        raise PolcamError(taken[0], "exists and is not from an earlier demo", "Give another folder")
    scene = on_sensor(builtin_scene(), (0, 0, *FULL_SHAPE[::-1]))
    scene *= 2 / np.percentile(scene[0, ::8, ::8], 100 - _CLIPPED_PERCENT)
    codes = VirtualCamera().shoot(scene, np.random.default_rng(0)) << 4
    write_frame(frame, codes, Metadata(version=1, black=0, exposure_us=769, simulated=True))
    truth = scene[0, ::2, ::2].copy()
    del scene

    before, after = reconstruct(frame, None, Options(method="none")), reconstruct(frame, exr)
    left, found = (shrunk(image, 408) for image in (before, after))
    pictures = {
        "The frame": render(left, "exposure"),
        f"The frame at {_DARKER_STOPS} stops": render(left, "exposure", _DARKER_STOPS),
        "The frame's DoLP": render(left, "dolp"),
        "Reconstructed, tone-mapped": render(found, "picture"),
        f"Reconstructed, at {_DARKER_STOPS} stops": render(found, "exposure", _DARKER_STOPS),
        "Reconstructed DoLP": render(found, "dolp"),
    }
    write_picture(picture, sheet(pictures, columns=3))
    lost = after.clipped > 0
    errors = (
        np.abs(np.log2(image.stokes[0][lost] / truth[lost])).mean() for image in (before, after)
    )
    return Demo(frame, exr, picture, *map(float, errors))
