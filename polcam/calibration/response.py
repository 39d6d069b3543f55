"""Finding the simplest response that explains some brackets.

Pixels fix a response only up to a power: halving levels fit g = L at a ratio of 2 as well as
g = L^2 at a ratio of 4. So a response is judged on two counts: its shape, with each pair's ratio
free, and how those ratios agree with the reported exposures, of which a few may be wrong.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from functools import partial

import numpy as np
from msgspec.structs import replace

from polcam.calibration.fits import Fit, Kind, best_between, simplest
from polcam.calibration.gamma import Exponents, Family, above_black, from_zero
from polcam.calibration.pairs import Pairs, Ratios
from polcam.calibration.polynomial import fit_polynomials
from polcam.calibration.timing import MEASURED, Clock
from polcam.files.profiles import read_profile
from polcam.sensor.layout import Array
from polcam.sensor.response import Response

_AUTO_ORDER = 5
_ONES = (1.0, 1.0, 1.0)
_FALLS = 100.0  # added to the misfit of a curve that does not rise all the way
_REACH = 0.5  # of full scale: a polynomial fitted to dimmer patches is no guide to the rest
_LEAST_GAMMA = 0.04  # from 1; less could as well be daylight fading through the bracket
# By how much the misfit must fall to justify each step from what was stated.
_FOR_BLACK, _FOR_CURVE = 0.03, 0.1


class Fitter:
    def __init__(self, pairs: Pairs, clock: Clock, stated: Response, fixed_black: bool) -> None:
        self.pairs, self.clock, self.stated, self.fixed_black = pairs, clock, stated, fixed_black
        self._darkest = pairs.darkest()
        # What a free parameter can gain by luck, where there are few patches or pairs.
        self._luck = 3 / max(int(pairs.usable.sum()), 1) + 0.5 / max(
            int(pairs.usable.any(-1).sum()), 1
        )

    def judge(self, response: Response, kind: Kind, level: float) -> Fit:
        ratios = Ratios.of(self.pairs, response)
        offset = self.clock.offset_us(ratios)
        misfit = ratios.misfit + 0.25 * self.clock.misfit(ratios, offset)
        return Fit(response, kind, ratios, offset, misfit, level)

    def with_stated_curves(self) -> Fit:
        def attempt(black: float) -> Fit:
            return self.judge(Response(self.stated.curves, black), "stated", black)

        return self._best_black(attempt, -0.01, 0.15 if self.stated.is_linear else 0.45)

    def with_any_curves(self, order: int | None = None, least_pairs: int = 2) -> Fit:
        """`order` is that of the polynomial, chosen if None."""
        best = self.with_stated_curves()
        family: Family = above_black
        if exponent := self.missing_power(best, _LEAST_GAMMA, least_pairs):
            found, shape = self._gamma(float(np.clip(exponent, 0.2, 5)))
            # Under flicker no curve agrees with the labels, so the misfit is no guide.
            plain = abs(np.log(exponent)) > 5 * _LEAST_GAMMA and len(self.pairs.frames) > 5
            if found.misfit < best.misfit + (_FOR_CURVE if plain else -_FOR_CURVE):
                best, family = found, shape
        if order == 1 or (order is None and best.kind == "sRGB"):
            return best
        bent = self._polynomial(best, family, order)
        if bent and (order or bent.misfit < best.misfit - _FOR_CURVE - 3 * self._luck):
            return bent
        return best

    def missing_power(self, fit: Fit, least: float, least_pairs: int = 2) -> float | None:
        """The power that the fit's curves lack, if its logarithm is surely over `least`."""
        power = self.clock.power(*fit.ratios.pooled(), self.clock.stated or 0.0)
        if power is None or power.pairs < least_pairs:
            return None
        return power.factor if abs(np.log(power.factor)) > max(least, 3 * power.error) else None

    def refined(self, fit: Fit) -> Fit:
        """Mitsunaga and Nayar's alternation, in which the ratios too come from the pixels."""
        base = Response(
            tuple(replace(curve, coefficients=(0.0, 1.0)) for curve in fit.response.curves),
            fit.response.black,
        )
        order = max(len(curve.coefficients) for curve in fit.response.curves) - 1
        for _ in range(10):
            found, error = fit.ratios.pooled()
            ratios = np.where(error < MEASURED, np.exp(found), np.nan)
            after = self.judge(
                fit_polynomials(self.pairs, base, ratios, order), fit.kind, fit.level
            )
            if not after.rises():
                break
            fit = after
            if np.nanmax(np.abs(np.exp(after.ratios.pooled()[0]) - ratios), initial=0) < 1e-5:
                break
        return fit

    def _best_black(self, attempt: Callable[[float], Fit], low: float, high: float) -> Fit:
        stated = attempt(self.stated.black)
        high = min(high, self._darkest)
        if self.fixed_black or high <= max(low, 0):
            return stated
        found = best_between(attempt, low, high)
        return found if found.misfit < stated.misfit - max(_FOR_BLACK, self._luck) else stated

    def _gamma(self, exponent: float) -> tuple[Fit, Family]:
        """Cameras add their black level after the gamma or before it, and files may be sRGB."""
        best = self._power_law(above_black, exponent, -0.12), above_black
        if best[0].response.black > 0.01:
            inside = self._power_law(from_zero, exponent, 0)
            if inside.misfit < best[0].misfit:
                best = inside, from_zero
        srgb = read_profile("srgb").response
        if srgb and 1.5 < exponent < 3.5 + 10 * best[0].response.black:
            curves = srgb.each()
            known = self._best_black(lambda b: self.judge(Response(curves, b), "sRGB", b), 0, 0.45)
            if known.misfit < best[0].misfit + _FOR_BLACK / 3:
                return known, best[1]
        return best

    def _power_law(self, family: Family, exponent: float, lowest: float) -> Fit:
        exponents: Exponents = (exponent,) * 3
        offset = self.clock.stated or 0.0

        def attempt(black: float) -> Fit:
            # Each attempt starts from the last one's exponents, so they settle as the search does.
            nonlocal exponents, offset
            for _ in range(4):
                fit = self.judge(family(black, exponents), "gamma", black)
                before, exponents = exponents, self._exponents(fit.ratios, exponents, offset)
                if np.allclose(before, exponents, 1e-3):
                    offset = fit.offset_us
                    break
            return fit

        found = self._best_black(attempt, lowest, 0.45)
        return min(found, attempt(found.level), key=lambda fit: fit.misfit)

    def _exponents(self, ratios: Ratios, before: Exponents, offset_us: float) -> Exponents:
        """Those that bring the ratios to the reported ones: one for all, unless colours differ."""
        powers = [
            self.clock.power(*colour, offset_us)
            for colour in zip(ratios.log, ratios.error, strict=True)
        ]
        own = {c: (before[c] * p.factor, p) for c, p in enumerate(powers) if p}
        if not own:
            return before
        shared = sum(v * p.pairs for v, p in own.values()) / sum(p.pairs for _, p in own.values())
        differ = any(
            p.pairs >= 3 and abs(v / shared - 1) > 0.015 + 3 * p.error for v, p in own.values()
        )
        found = [own[c][0] if differ and c in own else shared for c in range(3)]
        return tuple(np.clip(found, 0.2, 5).tolist())

    def _polynomial(self, start: Fit, family: Family, order: int | None) -> Fit | None:
        """The best polynomial that rises: a plain one, or one in a power of the level."""
        if self.pairs.level[:, 1][self.pairs.usable].max(initial=0) < _REACH and order is None:
            return None
        gamma = tuple(curve.exponent for curve in start.response.curves)
        found, error = start.ratios.pooled()
        stated = self.clock.log(start.offset_us)
        # So loose a test drops stale frames, and keeps pairs that only the bend has put out.
        agree = (error < MEASURED) & (np.abs(found - stated) < 0.5 * stated)
        offset, trial = self.clock.stated or 0.0, order or 3

        def attempt(black: float, exponents: Exponents, order: int) -> Fit:
            ratios: Array = np.where(agree, np.exp(self.clock.log(offset)), np.nan)
            response = fit_polynomials(self.pairs, family(black, exponents), ratios, order)
            fit = self.judge(response, "polynomial", black)
            return fit if fit.rises() else dataclasses.replace(fit, misfit=fit.misfit + _FALLS)

        def settled(exponents: Exponents) -> Fit:
            nonlocal offset
            offset = self.clock.stated or 0.0
            fit = min(
                (attempt(black, exponents, trial) for black in {start.level, self.stated.black}),
                key=lambda fit: fit.misfit,
            )
            if order is None and fit.misfit > start.misfit - _FOR_CURVE / 2:
                return fit
            for _ in range(2):
                offset = fit.offset_us
                if exponents != _ONES:
                    fit = best_between(partial(scaled, fit.level, exponents), 0.7, 1.3, 6)
                    exponents = tuple(curve.exponent for curve in fit.response.curves)
                fit = self._best_black(
                    partial(attempt, exponents=exponents, order=trial), -0.01, 0.45
                )
            orders = [order] if order else range(2, _AUTO_ORDER + 1)
            return simplest([attempt(fit.level, exponents, each) for each in orders])

        def scaled(black: float, exponents: Exponents, factor: float) -> Fit:
            return attempt(black, tuple(factor * p for p in exponents), trial)

        best = simplest([settled(exponents) for exponents in dict.fromkeys([_ONES, gamma])])
        return best if best.misfit < _FALLS else None
