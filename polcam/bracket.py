"""From a bracket's folder to a Stokes image, by way of the same last steps as a single frame."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from polcam.calibration.fits import Fit
from polcam.calibration.noise import fit_noise
from polcam.calibration.response import Fitter
from polcam.calibration.review import Reviewed, review
from polcam.calibration.survey import survey
from polcam.demosaicking.image import Demosaicker
from polcam.errors import PolcamError
from polcam.merging import mertens
from polcam.merging.accumulator import Accumulator
from polcam.merging.exposure import Exposure
from polcam.merging.radiance import Merged, merge_radiance, merged_noise
from polcam.options import DEFAULTS, Options
from polcam.pipeline import finish
from polcam.radiometry import linear
from polcam.radiometry.defects import Repair, corner_of
from polcam.radiometry.validity import check_profile
from polcam.sensor import layout
from polcam.sensor.images import Flag, Mosaic, Provenance, StokesImage
from polcam.sensor.layout import Array
from polcam.sensor.noise import Noise
from polcam.sensor.profile import Profile

_WORTH_SAYING = 0.005  # of the picture in movement
_WRONG_CURVE = 0.1  # in the logarithm of its exponent


def merge_bracket(folder: Path, profile: Profile, options: Options) -> StokesImage:
    bracket, provenance = reviewed(folder, profile, options)
    if options.fusion == "mertens":
        return _as_in_the_thesis(bracket, profile, provenance, options)
    mosaic = merged_mosaic(bracket, profile, provenance, options)
    # A merge is ground truth, so no network touches it unless one is asked for.
    return finish(mosaic, profile, options, Demosaicker(options, at_full="bilinear"))


def reviewed(folder: Path, profile: Profile, options: Options) -> tuple[Reviewed, Provenance]:
    surveyed = survey(folder, options)
    first = surveyed.first
    check_profile(profile, first, options)
    stated = linear.stated_response(first, profile, options)

    def choose(fitter: Fitter) -> Fit:
        if profile.response is None:
            return fitter.with_any_curves()
        fit = fitter.with_stated_curves()
        factor = fitter.missing_power(fit, _WRONG_CURVE)
        if factor and not options.trust_exposures:
            cause = f"its frames follow not the curve of {profile.name} but its power {factor:.2f}"
            remedy = "Check the camera's gamma. Give --calib none, or --trust-exposures to go on"
            raise PolcamError(folder, cause, remedy)
        return fit

    found = review([surveyed], stated, profile, options.black is not None, choose)
    (bracket,) = found.brackets
    outcome = (
        "the label was kept, as asked" if options.trust_exposures else "the pixels were believed"
    )
    provenance = linear.provenance_of(first, profile).warning(
        *surveyed.warnings, *found.findings(stated, profile), *bracket.findings(outcome)
    )
    used_us = _used_us(bracket, options)
    provenance = provenance.adding(
        f"black is {found.fit.response.black * first.white:.5g}",
        source=folder.absolute().name,
        frames="\n".join(
            f"{surveyed.name(k)} {used_us[k]:.6g} us" for k in np.flatnonzero(bracket.usable)
        ),
    )
    return bracket, provenance


def _used_us(bracket: Reviewed, options: Options) -> Array:
    return bracket.stated_us if options.trust_exposures else bracket.true_us


def merged_mosaic(
    bracket: Reviewed, profile: Profile, provenance: Provenance, options: Options = DEFAULTS
) -> Mosaic:
    surveyed, decoder, reference = bracket.survey, bracket.decoder, bracket.reference()
    repair = Repair(surveyed.first, profile)
    used_us = _used_us(bracket, options)
    times, divisors = (us / us[reference] for us in (bracket.true_us, used_us))
    noise, rounding = noise_of(bracket, profile), decoder.rounding(surveyed.step)

    def load(index: int, spare: Array | None) -> Exposure:
        mosaic = surveyed.mosaic(index, repair)
        return Exposure.of(mosaic, decoder, float(times[index]), float(divisors[index]), spare)

    order = [int(k) for k in np.argsort(times, kind="stable") if bracket.usable[k]]
    merged = merge_radiance(
        load,
        order,
        reference,
        lambda first: Accumulator(first, noise, rounding, decoder.clip_levels()),
    )
    provenance = provenance.adding(method="merge", reference=surveyed.name(reference))
    return Mosaic(
        values=merged.values,
        clipped=merged.clipped,
        clip_levels=tuple(level / divisors[order[0]] for level in decoder.clip_levels()),
        flags=repair.flags() | merged.moved * np.uint8(Flag.MOVEMENT),
        window=surveyed.window(),
        corner=corner_of(surveyed.first, profile),
        noise=merged_noise(decoder.with_rounding(noise, surveyed.step), times[order]),
        noise_is_known=True,
        mono=surveyed.first.metadata.sensor == "mono",
        exposure_s=float(used_us[reference]) / 1e6,
        scale=linear.gain_scale(surveyed.first),
        provenance=provenance.warning(*_movement(merged, bracket)),
    )


def noise_of(bracket: Reviewed, profile: Profile) -> Noise:
    """As stated, unless the frames are noisier: an unrecorded gain must not pass for movement."""
    stated, measured = (
        linear.stated_noise(bracket.survey.first, profile),
        fit_noise([bracket.transfer]),
    )
    if measured is None or measured.electrons_at_white > 0.8 * stated.electrons_at_white:
        measured_read = (measured and measured.read_electrons) or 0
        return Noise(stated.electrons_at_white, max(stated.read_electrons, measured_read))
    return Noise(measured.electrons_at_white, measured.read_electrons or stated.read_electrons)


def _movement(merged: Merged, bracket: Reviewed) -> list[str]:
    lines, name = [], bracket.survey.name
    if merged.bumps:
        worst = max(merged.bumps, key=lambda index: merged.bumps[index])
        lines.append(
            f"The camera moved: {len(merged.bumps)} frame(s) were aligned, by up to "
            f"{merged.bumps[worst]:.1f} photosites in {name(worst)}."
        )
    if (share := merged.moved.mean()) > _WORTH_SAYING:
        lines.append(
            f"{share:.1%} of the picture moved. It is shown as in {name(bracket.reference())}, "
            "from fewer frames, and is flagged."
        )
    return lines


def _as_in_the_thesis(
    bracket: Reviewed, profile: Profile, provenance: Provenance, options: Options
) -> StokesImage:
    surveyed, decoder = bracket.survey, bracket.decoder
    if (
        options.exposure_s
        or options.white_balance
        or options.demosaic
        or options.resolution == "full"
    ):
        cause = "it takes no --exposure, --white-balance, --demosaic or --resolution"
        raise PolcamError("--fusion mertens", cause, "Leave them out")
    if surveyed.first.codes.size * len(surveyed.entries) > mertens.MOST_PHOTOSITES:
        cause = f"is over Mertens fusion's limit of {mertens.MOST_PHOTOSITES:,} photosites"
        raise PolcamError(surveyed.folder, cause, "Use fewer frames, or leave --fusion out")
    window, repair = surveyed.window(), Repair(surveyed.first, profile)

    def planes(index: int) -> Array:
        return layout.split(surveyed.mosaic(index, repair))

    def angle_of(index: int, angle: int) -> Array:
        return decoder.planes(planes(index)[:, angle, None])[0][:, 0]

    indices = np.flatnonzero(bracket.usable).tolist()
    s0 = mertens.fuse(angle_of, indices)[window]
    shortest = planes(min(indices, key=lambda index: bracket.true_us[index]))
    counts = decoder.planes(shortest)[1].sum(1, np.uint8)
    provenance = provenance.adding(method="Mertens fusion and PHDR: not radiance").warning(
        "Mertens fusion gives a picture for display: it is not radiance and has no polarization."
    )
    image = StokesImage(
        np.stack([s0, *np.zeros((2, *s0.shape), np.float32)]),
        layout.weave(counts)[window],
        np.full(s0.shape[:2], Flag.POLARIZATION_UNKNOWN, np.uint8),
    )
    return replace(image, provenance=provenance)
