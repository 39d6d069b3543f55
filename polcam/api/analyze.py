"""How polarized captures are, and what that is worth."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from polcam.errors import PolcamError
from polcam.evaluation import statistics
from polcam.files.atomic import check_outputs
from polcam.files.collections import Item, collect
from polcam.files.exr import read_any_exr
from polcam.files.frames import read_frame
from polcam.files.rasters import PICTURE_SUFFIXES, write_picture
from polcam.options import DEFAULTS, Options
from polcam.pipeline import finish, profiles
from polcam.polarimetry.stokes import aolp, dolp
from polcam.progress import Progress, silent
from polcam.radiometry.linear import linearize
from polcam.sensor.images import Flag, Mosaic, StokesImage
from polcam.sensor.layout import Array, weave
from polcam.sensor.profile import Profile
from polcam.truths import truth_of

_SNAPSHOT_CLIPS = 0.15  # of its photosites, in the frame that stands for a bracket
_UNSOUND = Flag.TOO_DARK | Flag.POLARIZATION_UNKNOWN | Flag.MOVEMENT
_BITS = np.linspace(0, 4, 101)


def analyze(
    inputs: Iterable[str | Path],
    plot: str | Path | None = None,
    options: Options = DEFAULTS,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Pool frames, brackets, sessions and Stokes EXRs, and return figures that JSON can hold.

    Only measured pixels count. `plot` is a PNG or JPEG to draw the distributions to.
    """
    items, profile_for = collect([*map(Path, inputs)]), profiles(options)
    if plot is not None:
        check_outputs([Path(plot)], [item.path for item in items], *PICTURE_SUFFIXES)
    degrees, clips = np.zeros(statistics.BINS), np.zeros(5)
    bits, sums = np.zeros((2, len(_BITS) - 1)), np.zeros(5)
    for number, item in enumerate(items):
        progress(number, len(items), "")
        image, frame = _measured(item, profile_for(item.path), options)
        if frame:
            clips += np.bincount(weave(frame.clipped.sum(1))[frame.window].ravel(), minlength=5)
        stokes = image.stokes[:, (image.clipped == 0) & (image.flags & _UNSOUND == 0)].reshape(
            3, -1
        )
        stokes = stokes[:, stokes[0] > 10 * image.noise_floor]
        degree = dolp(stokes)
        degrees += np.histogram(degree, statistics.BINS, (0, 1))[0]
        ratios = statistics.range_gains(degree, aolp(stokes))
        logs = np.log2(ratios)
        bits += [np.histogram(each, len(_BITS) - 1, (0, _BITS[-1]))[0] for each in logs]
        sums += [
            part.sum(dtype=float) for part in (degree, logs[0], logs[0] ** 2, ratios[0], logs[1])
        ]
    if not degrees.any():
        subject = items[0].path if items else "analyze"
        raise PolcamError(
            subject, "has no pixel that is neither clipped nor dark", "Give a better exposure"
        )
    mixture = statistics.fit_mixture(degrees)
    mean, spread, squared, ratio, headroom = (sums / degrees.sum()).tolist()
    if plot is not None:
        write_picture(Path(plot), _drawn(degrees, mixture, bits, clips))
    percents = (
        {str(k): round(100 * count / clips.sum(), 3) for k, count in enumerate(clips.tolist())}
        if clips.any()
        else None
    )
    return {
        "inputs": len(items),
        "values": int(degrees.sum()),
        "dolp_mean": round(mean, 4),
        "dolp_mixture": {
            key: round(value, 4) for key, value in dataclasses.asdict(mixture).items()
        },
        "exposure_spread_bits": round(spread, 3),
        "exposure_spread_deviation_bits": round(max(squared - spread**2, 0) ** 0.5, 3),
        "exposure_spread_db": round(20 * math.log10(ratio), 2),
        "exact_headroom_bits": round(headroom, 3),
        "percent_of_units_by_photosites_clipped": percents,
    }


def _measured(item: Item, profile: Profile, options: Options) -> tuple[StokesImage, Mosaic | None]:
    """The best image of an input, and the frame whose clipping is counted."""
    if item.kind == "hdr":
        image, polarized = read_any_exr(item.path)
        if not polarized:
            raise PolcamError(item.path, "has no Stokes channels", "Leave it out")
        return image, None
    if item.kind == "frame":
        frame = mosaic = linearize(read_frame(item.path, options), profile, options)
    else:
        mosaic, ((frame, _),) = truth_of(item, profile, options, [_SNAPSHOT_CLIPS])
    return finish(mosaic, profile, Options()), frame


def _drawn(degrees: Array, mixture: statistics.Mixture, bits: Array, clips: Array) -> Array:
    from polcam.display.plots import plot_analysis  # Matplotlib takes half a second

    gamma, uniform = mixture.parts()
    return plot_analysis(
        degrees / degrees.mean(), gamma + uniform, _BITS, bits / degrees.sum(), clips
    )
