"""A clipped frame with its truth, from each kind of input."""

from __future__ import annotations

import dataclasses
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from polcam.errors import PolcamError
from polcam.files.collections import Item
from polcam.files.exr import read_any_exr
from polcam.files.frames import frame_of
from polcam.options import FrameOptions, Options, Sensor
from polcam.pipeline import finish
from polcam.radiometry.linear import linearize
from polcam.sensor import layout
from polcam.sensor.images import Mosaic, StokesImage
from polcam.sensor.profile import NO_PROFILE, Profile
from polcam.simulation.camera import VirtualCamera
from polcam.simulation.polarization import polarize
from polcam.truths import truth_of

_TYPICAL_DOLP = 0.14  # outdoors, by Ting (2021)


@dataclass(frozen=True)
class Case:
    frame: Mosaic
    profile: Profile
    truth: StokesImage  # on the frame's scale


def case_of(item: Item, clipped: float, profile: Profile, options: Options) -> Case:
    """`clipped` is the share of photosites that the frame should lose."""
    if item.kind == "hdr":
        return _simulated(item.path, clipped, options.sensor or "colour")
    if item.kind == "frame":
        remedy = "Give its bracket, or an HDR image"
        raise PolcamError(item.path, "is a single frame, so it has no truth", remedy)
    merged, ((frame, time),) = truth_of(item, profile, options, [clipped])
    # Gain is left in, so that the frame clips at the same S0 in every case.
    frame, merged = dataclasses.replace(frame, scale=1.0), dataclasses.replace(merged, scale=time)
    return Case(frame, profile, finish(merged, profile, Options()))


def _simulated(path: Path, clipped: float, sensor: Sensor) -> Case:
    """One pixel is one photosite. An image with no polarization is given a plausible one."""
    image, polarized = read_any_exr(path)
    rows, columns = (side // layout.PERIOD * layout.PERIOD for side in image.clipped.shape)
    scene, camera = image.stokes[:, :rows, :columns], VirtualCamera(mono=sensor == "mono")
    if not scene[0].any():
        raise PolcamError(path, "is black or tiny", "Give an HDR image of a scene")
    # Seeded by its content, a scene is the same under any name.
    rng = np.random.default_rng(zlib.crc32(scene[0, ::16, ::16].tobytes()))
    if not polarized:
        scene = polarize(rng, np.maximum(scene[0], 1e-6 * scene[0].mean()), _TYPICAL_DOLP)
    light = camera.sample(scene)
    light /= np.quantile(light[light > 0], 1 - clipped)
    codes = layout.join(camera.record(light, rng))
    frame = linearize(frame_of(codes, FrameOptions(white=camera.top_code, black=0, sensor=sensor)))
    truth = dataclasses.replace(frame, values=light, clipped=np.zeros_like(frame.clipped))
    return Case(frame, NO_PROFILE, finish(truth, NO_PROFILE, Options()))
