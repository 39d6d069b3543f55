"""The EdPolCommunity data set (Ting 2021): an sRGB PNG for each exposure and angle."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from polcam.errors import PolcamError, writing
from polcam.files.collections import EDPOL_NAME, Item
from polcam.files.frames import files_in
from polcam.files.profiles import read_profile
from polcam.files.rasters import read_image
from polcam.options import Options
from polcam.sensor import layout
from polcam.sensor.layout import ANGLES_DEG, UNIT_COLOURS, UNITS
from polcam.sensor.profile import Profile

_SNAPSHOT_US = 769  # the frame that its authors give to their networks


@contextmanager
def as_bracket(
    item: Item, profile: Profile, options: Options
) -> Iterator[tuple[Path, Profile, Options]]:
    """A bracket's folder and how to read it. One of this data set is unpacked for the while."""
    if item.kind != "edpol":
        yield item.path, profile, options
        return
    with tempfile.TemporaryDirectory() as folder:
        times = np.array(_write_mosaics(item.path, Path(folder)))
        frame = (
            int(np.abs(np.log(times / _SNAPSHOT_US)).argmin())
            if options.frame is None
            else options.frame
        )
        profile = profile if profile.response else read_profile("srgb")
        try:
            yield Path(folder), profile, Options(frame=frame, black=options.black)
        except PolcamError as error:
            raise PolcamError(item.path, error.cause, error.remedy) from error


def _write_mosaics(scene: Path, folder: Path) -> list[float]:
    """Put a scene's measured sites back into mosaics, as a bracket. Returns its exposures in us."""
    frames: dict[float, dict[int, Path]] = {}
    for path in files_in(scene):
        if match := EDPOL_NAME.fullmatch(path.name):
            frames.setdefault(float(match[1]), {})[int(match[2])] = path
    for us, paths in frames.items():
        if missing := [angle for angle in ANGLES_DEG if angle not in paths]:
            raise PolcamError(scene, f"lacks the {missing[0]} degree image at {us:g} us", "Copy it")
        images = [read_image(paths[angle]) for angle in ANGLES_DEG]
        shape = images[0].shape
        if len(shape) != 3 or shape[0] % 2 or shape[1] % 2 or any(i.shape != shape for i in images):
            cause = f"its images at {us:g} us are not in colour and of one even size"
            raise PolcamError(scene, cause, "Give the data set's files as they came")
        places = zip(UNITS, UNIT_COLOURS, strict=True)
        planes = [[image[y::2, x::2, 2 - colour] for image in images] for (y, x), colour in places]
        with writing(folder):
            np.save(folder / f"frame_{us:f}us.npy", layout.join(np.array(planes)))
    return sorted(frames)
