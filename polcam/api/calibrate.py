"""Measuring a camera."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from polcam.calibration.camera import residuals
from polcam.calibration.review import Review
from polcam.errors import PolcamError
from polcam.files.atomic import check_outputs
from polcam.files.profiles import PROFILE_SUFFIXES, check_replaceable, write_profile
from polcam.files.rasters import PICTURE_SUFFIXES, write_picture
from polcam.options import CalibrationOptions
from polcam.profiling import Profiler
from polcam.radiometry.linear import stated_noise
from polcam.sensor.layout import Array
from polcam.sensor.profile import Profile


def calibrate(
    brackets: str | Path | Iterable[str | Path] = (),
    output: str | Path | None = None,
    options: CalibrationOptions | None = None,
    plot: str | Path | None = None,
) -> Profile:
    """Fit a profile to brackets or sessions, and to the darks and flats that `options` names.

    Writes it as YAML if `output` is given, and draws the fit to the PNG or JPEG `plot`.
    """
    options = options or CalibrationOptions()
    sources = [Path(brackets)] if isinstance(brackets, str | Path) else [*map(Path, brackets)]
    if output is not None:
        check_outputs([Path(output)], [], *PROFILE_SUFFIXES)
        check_replaceable(Path(output))
    if plot is not None:
        others = (*options.darks, *options.polarized, *filter(None, [options.flat]))
        check_outputs([Path(plot)], [*sources, *map(Path, others)], *PICTURE_SUFFIXES)
    profiler = Profiler(options)
    profile = profiler.run(sources)
    if plot is not None:
        if profiler.review is None:
            raise PolcamError("--plot", "it draws the fit to a bracket", "Give a bracket")
        write_picture(Path(plot), _drawn(profiler.review, profile))
    if output is not None:
        write_profile(Path(output), profile)
    return profile


def _drawn(review: Review, profile: Profile) -> Array:
    from polcam.display.plots import plot_calibration  # Matplotlib takes half a second

    parts = [bracket.transfer for bracket in review.brackets]
    transfer = np.concatenate([p.light for p in parts]), np.concatenate([p.variance for p in parts])
    noise = stated_noise(review.brackets[0].survey.first, profile) if profile.noise else None
    return plot_calibration(review.fit.response, residuals(review), transfer, noise)
