"""A profile's response, levels, noise and defects, from brackets and dark frames."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from msgspec.structs import replace

from polcam.calibration import defects
from polcam.calibration.darks import Darks
from polcam.calibration.fits import Fit
from polcam.calibration.noise import fit_noise
from polcam.calibration.response import Fitter
from polcam.calibration.review import Review, Reviewed, review
from polcam.calibration.survey import Survey
from polcam.calibration.timing import MEASURED
from polcam.errors import PolcamError
from polcam.options import CalibrationOptions
from polcam.radiometry.linear import stated_noise
from polcam.sensor import layout
from polcam.sensor.layout import COLOURS, Array
from polcam.sensor.profile import NO_PROFILE, Colours, Curve, MeasuredNoise, Profile
from polcam.sensor.response import Response

_SHORT_US = 300  # a longer exposure hides an offset of a few microseconds
_LIT = 0.05  # of full scale over black, which some unclipped patch must reach


def fit_brackets(
    surveys: Sequence[Survey], darks: Darks | None, options: CalibrationOptions
) -> Review:
    first = surveys[0].first
    black, fixed = first.black / first.white, options.black is not None
    if darks and darks.black is not None and not fixed:
        # Without noise to dither it, a dark frame gives black only to the nearest code.
        black, fixed = darks.black, darks.deviation is not None

    def choose(fitter: Fitter) -> Fit:
        pairs = fitter.pairs
        if pairs.level[:, 1][pairs.usable].max(initial=0) < black + _LIT:
            state = "clipped" if surveys[0].mean.mean() > 0.5 * first.white else "dark"
            remedy = "Give a bracket of a scene with shadows and highlights; darks go with --darks"
            raise PolcamError(
                surveys[0].folder, f"is wholly {state}, so there is nothing to fit", remedy
            )
        fit = fitter.with_any_curves(options.order, least_pairs=1)
        if options.order and len(fit.response.curves[1].coefficients) != options.order + 1:
            cause = f"no polynomial of order {options.order} that fits it rises all the way"
            raise PolcamError(surveys[0].folder, cause, "Give a lower --order, or none")
        if not (fit.ratios.pooled()[0] > 0.02)[fit.ratios.pooled()[1] < MEASURED].any():
            cause = "its pixels show no measurable change of exposure"
            raise PolcamError(surveys[0].folder, cause, "Take it again with automatic exposure off")
        return fitter.refined(fit) if options.refine_ratios else fit

    return review(surveys, Response(black=black), NO_PROFILE, fixed, choose)


def with_brackets(profile: Profile, found: Review) -> Profile:
    response, left_out = found.fit.response, dict(profile.left_out)
    seen = [level for level in found.whites if level]
    if not seen:
        left_out["white"] = "nothing clipped"
    noise = fit_noise([bracket.transfer for bracket in found.brackets])
    if noise is None:
        left_out["noise"] = "too few levels of light show noise above the rounding to codes"
    dimmer = found.pairs.reported_us[found.fit.ratios.pooled()[1] < MEASURED].min(1)
    if (dimmer < _SHORT_US).sum() < 2:
        left_out["exposure_offset_us"] = f"too few lit frames are under {_SHORT_US} us"
    notes = [
        line
        for bracket in found.brackets
        for line in (*bracket.survey.warnings, *bracket.findings("its label was not used"))
    ]
    return replace(
        profile,
        response=Colours(*map(_rounded, response.curves)),
        black=round(response.black, 6),
        white=Colours(*(round(level or max(seen), 6) for level in found.whites)) if seen else None,
        exposure_offset_us=found.fit.offset_us,
        noise=noise,
        residuals={
            f"response_{name}_percent": round(100 * float(np.median(np.abs(misses))), 3)
            for name, (_, misses) in zip(COLOURS, residuals(found), strict=True)
            if misses.size
        },
        left_out=left_out,
        notes=(*notes, *found.doubts()),
    )


def _rounded(curve: Curve) -> Curve:
    numbers = {name: round(getattr(curve, name), 6) for name in ("exponent", "origin", "toe")}
    return replace(curve, coefficients=tuple(round(c, 7) for c in curve.coefficients), **numbers)


def residuals(found: Review) -> list[tuple[Array, Array]]:
    """For each colour, patches' levels and by what share their light misses the next frame's."""
    (dim, bright), _ = found.pairs.lit(found.fit.response)
    ratios = np.concatenate(
        [np.diff(np.log(b.true_us[b.pairs.frames]))[:, 0] for b in found.brackets]
    )
    lit = found.pairs.usable & (dim > 0.02)
    misses = bright / np.where(lit, dim, 1) / np.exp(ratios)[:, None] - 1
    return [(found.pairs.level[c, 1][lit[c]], misses[c][lit[c]]) for c in range(3)]


def with_darks(profile: Profile, darks: Darks, usual_electrons: float) -> Profile:
    """Darks measure read noise better than a bracket, and black too where there is no bracket."""
    if profile.black is None and darks.black is not None:
        profile = replace(profile, black=round(darks.black, 6))
    if darks.deviation is None or darks.black is None:
        return profile
    response = (
        Response(profile.response.each(), darks.black)
        if profile.response
        else Response(black=darks.black)
    )
    electrons = profile.noise.electrons_at_white if profile.noise else round(usual_electrons)
    read = (
        darks.deviation
        * float(response.slope(np.array(darks.black), 1, darks.deviation))
        * electrons
    )
    return replace(
        profile, noise=MeasuredNoise(electrons_at_white=electrons, read_electrons=round(read, 2))
    )


def bracket_defects(bracket: Reviewed, profile: Profile) -> Array:
    """Flat indices into the mosaic. Two frames must agree, as a glint comes and goes."""
    order = np.flatnonzero(bracket.usable)[np.argsort(bracket.true_us[bracket.usable])]
    noise = bracket.decoder.with_rounding(
        stated_noise(bracket.survey.first, profile), bracket.survey.step
    )

    def search(index: int) -> Array:
        codes = layout.split(bracket.survey.mosaic(index))
        return defects.in_a_scene(bracket.decoder.planes(codes)[0], noise)

    # Short frames show what is stuck high; long ones what is hot or dead.
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(search, {*order[:2].tolist(), *order[-2:].tolist()}))
    sites, votes = np.unique(np.concatenate(found), return_counts=True)
    return sites[votes >= 2]
