"""The user's brackets and single frames as training data.

Each is made linear once and kept on disk, so that memory does not grow with a campaign.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from polcam.errors import PolcamError, writing
from polcam.files.collections import Item, collect
from polcam.files.frames import read_frame
from polcam.files.scenes import check_space
from polcam.options import Options
from polcam.pipeline import profiles
from polcam.progress import Progress
from polcam.radiometry.linear import linearize
from polcam.sensor.layout import PERIOD, Array
from polcam.sensor.profile import Profile
from polcam.training.examples import Example, clipping_level
from polcam.training.split import Split, set_aside
from polcam.truths import truth_of

_SHARES = (0.05, 0.15, 0.4)  # clipped, in the frames that are kept of a bracket
_ENOUGH_CLIPPED = 0.02  # of a crop; with less it is clipped further
_AIMS = 3  # places tried for a crop
_MOST_GAIN = 16  # in clipping further, past which noise and rounding are unlike any frame's


@dataclass(frozen=True)
class Capture:
    """Its file holds planes: the truth, NaN where unknown, then frames that clip at 1."""

    path: Path
    times: tuple[float, ...]  # of each frame, over that of the truth

    def example(self, rng: Generator, size: int) -> Example:
        stored, side = np.load(self.path, "r"), size // PERIOD
        number = int(rng.integers(len(self.times)))
        corners = rng.integers(
            np.maximum(np.array(stored.shape[-2:]) - side, 0) + 1, size=(_AIMS, 2)
        )
        windows = [np.s_[..., top : top + side, left : left + side] for top, left in corners]
        window = max(windows, key=lambda w: float(stored[1 + number, 1, 0][w].mean()))
        values, truth = (stored[k][window] for k in (1 + number, 0))
        padding = [(0, 0), (0, 0), *((0, side - n) for n in values.shape[2:])]
        values, truth = np.pad(values, padding, "symmetric"), np.pad(truth, padding, "symmetric")
        truth *= self.times[number]
        if ((values >= 1) & ~np.isnan(truth)).mean() < _ENOUGH_CLIPPED:
            level = clipping_level(rng, np.where(values < 1, values, 0))
            gain = min(1 / level, _MOST_GAIN)
            values, truth = np.minimum(values * gain, 1), truth * gain
        return Example.of(values, values >= 1, truth)


def load_captures(
    sources: Sequence[Path], held_out: float, options: Options, scratch: Path, progress: Progress
) -> Split[Capture]:
    """Merge and store them, and set whole scenes aside: crops of one scene are too much alike."""
    if not sources:
        return Split()
    items = [item for item in collect(sources, "train") if item.kind != "hdr"]
    if len(items) < 2:
        cause = f"holds {len(items)} brackets or frames, and training and validation each need one"
        raise PolcamError(sources[0], cause, "Give sessions, or folders of brackets or of frames")
    captures, profile_for = {}, profiles(options)
    for number, item in enumerate(items):
        progress(number, len(items), "")
        planes, times = zip(*_layers(item, options, profile_for(item.path)), strict=True)
        path = scratch / f"{number}.npy"
        check_space(scratch, sum(plane.nbytes for plane in planes))
        with writing(path):
            np.save(path, planes)
        captures[item.identity()] = Capture(path, times[1:])
    # In the order of their contents' hashes, the choice is arbitrary but always the same.
    names = sorted(captures, key=lambda name: name.rpartition("#")[2])
    return set_aside({name: captures[name] for name in names}, held_out)


def _layers(item: Item, options: Options, profile: Profile) -> Iterator[tuple[Array, float]]:
    if item.kind == "frame":
        frame = linearize(read_frame(item.path, options), profile, options)
        truth, frames = frame, [(frame, 1.0)]
    else:
        truth, frames = truth_of(item, profile, options, _SHARES)
    levels = frames[0][0].levels
    yield np.where(truth.unknown(), np.nan, truth.values / levels), 1.0
    for frame, time in frames:
        yield np.where(frame.clipped, 1, frame.values / levels), time
