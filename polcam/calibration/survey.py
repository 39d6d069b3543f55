"""A first pass over a bracket, which keeps only a sketch of each frame."""

from __future__ import annotations

import dataclasses
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import SupportsIndex

import numpy as np
from msgspec.structs import replace

from polcam.errors import PolcamError
from polcam.files.brackets import Entry, list_bracket, salvaged
from polcam.files.frames import load_frame
from polcam.options import BracketOptions
from polcam.radiometry.colours import check_colours
from polcam.radiometry.defects import Repair
from polcam.radiometry.patches import Patches
from polcam.sensor import layout, packing
from polcam.sensor.frame import Frame
from polcam.sensor.layout import PERIOD, Array
from polcam.threads import THREADS

_SITES = 5000  # single photosites kept of each frame, for their noise


@dataclass(frozen=True)
class Survey:
    """Arrays have a row for each frame, from the shortest reported exposure."""

    folder: Path
    entries: tuple[Entry, ...]
    first: Frame  # the shortest; all share its size, format and settings
    reported_us: Array
    mean: Array  # (frames, 4 units, 4 angles, patches) of codes
    low: Array
    high: Array
    patch_sites: int
    sites: Array  # (frames, photosites) of green codes
    step: float  # between the converter's levels, as a share of white
    warnings: tuple[str, ...]

    def name(self, index: SupportsIndex) -> str:
        return self.entries[index].path.name

    def mosaic(self, index: int, repair: Repair | None = None) -> Array:
        """A frame's codes in whole periods, read again."""
        entry = self.entries[index]
        frame = load_frame(entry.path, replace(entry.metadata, sha256=None, white=self.first.white))
        _check_alike(entry.path, _format(frame), self.first)
        return layout.whole_periods(repair(frame.codes) if repair else frame.codes, frame.phase)[0]

    def window(self) -> tuple[slice, slice]:
        """The units of `mosaic` that are in the frame."""
        return layout.whole_periods(self.first.codes, self.first.phase)[1]


@dataclass(frozen=True)
class _Sketch:
    entry: Entry
    format: dict[str, object]
    white: float
    patches: Patches
    sites: Array


def survey(folder: Path, options: BracketOptions) -> Survey:
    listing = list_bracket(folder, options)
    sketches, warnings = [], list(listing.warnings)
    with ThreadPoolExecutor(THREADS) as pool:
        for sketch in pool.map(_sketch, listing.entries):
            if isinstance(sketch, PolcamError):
                warnings.append(salvaged(sketch, options))
            else:
                sketches.append(sketch)
    times = np.array([sketch.entry.metadata.exposure_us for sketch in sketches], float)
    if len(sketches) < 2:
        remedy = "Give a bracket of two or more; `polcam reconstruct` takes single frames"
        raise PolcamError(folder, f"holds {len(sketches)} usable frame(s)", remedy)
    if times[-1] < 1.01 * times[0]:
        cause = f"all its frames have the same exposure, {times[0]:g} us"
        raise PolcamError(folder, cause, "Give a bracket of different exposures")
    _check_formats(sketches)
    entry = sketches[0].entry
    first = load_frame(entry.path, replace(entry.metadata, sha256=None, white=_white(sketches)))
    first = dataclasses.replace(first, labels=listing.labels)
    mean, low, high = (
        np.stack([getattr(sketch.patches, part).reshape(4, 4, -1) for sketch in sketches])
        for part in ("mean", "low", "high")
    )
    sites = np.stack([sketch.sites for sketch in sketches])
    entries = tuple(sketch.entry for sketch in sketches)
    middle = int(np.abs(mean.mean((1, 2, 3)) - 0.25 * first.white).argmin())
    named = dataclasses.replace(first, name=entries[middle].path.name)
    warnings += check_colours(named, mean[middle], high[middle])
    step, count = _step(first, sites), sketches[0].patches.sites
    return Survey(folder, entries, first, times, mean, low, high, count, sites, step, (*warnings,))


def _sketch(entry: Entry) -> _Sketch | PolcamError:
    try:
        frame = load_frame(entry.path, entry.metadata)
    except PolcamError as error:
        return PolcamError(*error.args)  # without the traceback, which holds the frame
    mosaic = layout.whole_periods(frame.codes, frame.phase)[0]
    stride = PERIOD * max(round((mosaic.size / _SITES) ** 0.5 / PERIOD), 1)
    sites = mosaic[::stride, 2::stride].flatten()
    return _Sketch(entry, _format(frame), frame.white, Patches.of(mosaic), sites)


def _format(frame: Frame) -> dict[str, object]:
    """What the frames of a bracket must share."""
    metadata = frame.metadata
    packed = metadata.pixel_format in ("12p", "12Packed")
    return {
        "size": "{1}x{0}".format(*frame.codes.shape),
        "format": metadata.pixel_format if packed else frame.codes.dtype.name,
        "place on the sensor": (frame.origin, frame.phase),
        "gain (dB)": round(metadata.gain_db or 0, 1),
        "black level": frame.black,
        "camera": metadata.serial,
        "sensor": metadata.sensor,
    }


def _check_alike(path: Path, found: dict[str, object], first: Frame) -> None:
    if found != _format(first):
        raise PolcamError(path, "changed while it was being read", "Try again")


def _check_formats(sketches: list[_Sketch]) -> None:
    """Name the odd frame out, even if it is the first."""
    for key in sketches[0].format:
        values = [sketch.format[key] for sketch in sketches]
        usual = max(values, key=values.count)
        for sketch, value in zip(sketches, values, strict=True):
            if value != usual:
                cause = f"its {key} is {value}, where the bracket's is {usual}"
                raise PolcamError(sketch.entry.path, cause, "Move it out of the folder")


def _white(sketches: list[_Sketch]) -> float:
    """Decided once: a dark frame cannot show how its 16 bits are aligned."""
    brightest = max(sketches, key=lambda sketch: float(sketch.patches.mean.mean()))
    beyond = any(sketch.patches.high.max() > packing.WHITE_12_BIT for sketch in sketches)
    return max(sketch.white for sketch in sketches) if beyond else brightest.white


def _step(frame: Frame, sites: Array) -> float:
    """Files often hold fewer bits than they have room for."""
    if sites.dtype == np.uint8:
        return frame.step
    seen = np.unique(sites[:, :: max(sites.shape[1] // 1000, 1)])
    gap = float(np.quantile(np.diff(seen), 0.25)) / frame.white if len(seen) >= 64 else 0.0
    return float(np.clip(gap, max(frame.step, 1 / 65535), max(frame.step, 1 / 255)))
