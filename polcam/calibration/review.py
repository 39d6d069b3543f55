"""Checking brackets against themselves, and saying in words what was found."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from polcam.calibration import timing
from polcam.calibration.clipping import clip_levels
from polcam.calibration.fits import Fit
from polcam.calibration.noise import Transfer
from polcam.calibration.pairs import Pairs, Ratios, Sample
from polcam.calibration.response import Fitter
from polcam.calibration.survey import Survey
from polcam.radiometry.decoding import Decoder
from polcam.radiometry.linear import real_exposure_us
from polcam.sensor.layout import COLOURS, UNIT_COLOURS, Array
from polcam.sensor.profile import Profile
from polcam.sensor.response import Response

_LITTLE_CLIPPED = 0.03  # of the patches, beyond those that always clip
_NAMED = 4  # wrong labels; more are summed up
_POOR_FIT = 2.0


@dataclass(frozen=True)
class Reviewed:
    """One bracket. Arrays have an element for each frame."""

    survey: Survey
    decoder: Decoder
    pairs: Pairs
    stated_us: Array  # as reported, plus the camera's offset
    true_us: Array  # going by the pixels
    usable: Array
    transfer: Transfer

    def reference(self) -> int:
        """The longest frame with little clipped; one whose label is right, if that is as good."""
        tops = np.array([self.decoder.tops[colour] for colour in UNIT_COLOURS])[:, None, None]
        clipped = (self.survey.high >= (tops - 0.002) * self.survey.first.white).mean((1, 2, 3))
        fitting = self.usable & (clipped <= clipped[self.usable].min() + _LITTLE_CLIPPED)
        return int(
            np.argmax(fitting * self.true_us * (1 + 0.05 * (self.true_us == self.stated_us)))
        )

    def findings(self, outcome: str) -> list[str]:
        """Sentences on the frames that contradict their labels; `outcome` says what was done."""
        name, reported = self.survey.name, self.survey.reported_us
        lines = [
            f"{name(k)} does not show the same scene at any exposure, and was left out."
            for k in np.flatnonzero(~self.usable)
        ]
        wrong = np.flatnonzero(self.usable & (self.true_us != self.stated_us))
        if len(wrong) > _NAMED:
            shares = (self.true_us / self.stated_us)[wrong]
            span = f"{shares.min():.0%} to {shares.max():.0%} of what their labels promise"
            return [*lines, f"The light changed: {len(wrong)} frames show {span}; {outcome}."]
        for k in wrong:
            seen = self.true_us[k] - (self.stated_us[k] - reported[k])
            label = f"{name(k)} is labelled {reported[k]:g} us"
            lines.append(f"{label}, but its pixels show {seen:.6g} us; {outcome}.")
        return lines


@dataclass(frozen=True)
class Review:
    fit: Fit
    pairs: Pairs  # of all the brackets
    whites: list[float | None]  # where R, G and B were seen to clip
    brackets: list[Reviewed]

    def findings(self, stated: Response, profile: Profile) -> list[str]:
        """Sentences on how the camera differs from what was stated."""
        fit, first, lines = self.fit, self.brackets[0].survey.first, []
        exponents = "/".join(dict.fromkeys(f"{1 / c.exponent:.2f}" for c in fit.response.curves))
        if fit.kind == "gamma":
            lines.append(f"A gamma of {exponents} was left on, and was undone.")
        elif fit.kind == "sRGB":
            lines.append("The frames are sRGB-encoded, which was undone.")
        elif fit.kind == "polynomial":
            lines.append("The response is not linear; a fitted polynomial straightened it.")
        if abs(fit.response.black - stated.black) > max(first.step, 1 / 4095) / 2:
            found, given = (
                round(r.black * first.white, 4 if first.white < 255 else 1)
                for r in (fit.response, stated)
            )
            lines.append(f"Black is at code {found:g}, not {given:g}, and was taken off as such.")
        known = profile.white.each() if profile.white else (1.0,) * 3
        low = [
            f"{name} at {level * first.white:.6g}"
            for name, level, top in zip(COLOURS, self.whites, known, strict=True)
            if level and level < top - 0.002
        ]
        if low:
            lines.append(f"Codes clip under white, which was allowed for: {', '.join(low)}.")
        if fit.offset_us != profile.exposure_offset_us:
            lines.append(f"Real exposures differ from reported ones by {fit.offset_us:+g} us.")
        return lines + self.doubts()

    def doubts(self) -> list[str]:
        poor = self.fit.ratios.misfit > _POOR_FIT
        return ["The frames agree poorly under any response: were they processed?"] * poor


def review(
    surveys: Sequence[Survey],
    stated: Response,
    profile: Profile,
    fixed_black: bool,
    choose: Callable[[Fitter], Fit],
) -> Review:
    """Fit one camera to all the brackets, then find each frame's exposure."""
    seen = zip(*map(clip_levels, surveys), strict=True)
    whites = [min(filter(None, levels), default=None) for levels in seen]
    known = profile.white.each() if profile.white else (1.0,) * 3
    tops = tuple(min(level or 1.0, top) for level, top in zip(whites, known, strict=True))
    samples = [Sample.of(survey, tops) for survey in surveys]
    parts = [Pairs.of(survey, sample) for survey, sample in zip(surveys, samples, strict=True)]
    pairs = Pairs.joined(parts)
    fit = choose(
        Fitter(pairs, timing.Clock(pairs, profile.exposure_offset_us or None), stated, fixed_black)
    )
    brackets = []
    for survey, sample, part in zip(surveys, samples, parts, strict=True):
        ratios = Ratios.of(part, fit.response)
        stated_us = np.array([real_exposure_us(us, fit.offset_us) for us in survey.reported_us])
        true_us = timing.true_exposures_us(part, ratios, stated_us)
        hopeless = timing.hopeless(sample, fit.response, true_us)
        usable = ~hopeless | hopeless.all()
        decoder = Decoder(fit.response, survey.first.white, tops)
        transfer = Transfer.of(survey, part, ratios, fit.response, tops[1])
        brackets.append(Reviewed(survey, decoder, part, stated_us, true_us, usable, transfer))
    return Review(fit, pairs, whites, brackets)
