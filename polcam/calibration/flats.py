"""What frames of even light give: vignetting, and each polarizer's gain, extinction and angle."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from polcam.errors import PolcamError
from polcam.polarimetry.stokes import aolp, dolp, stokes_of
from polcam.radiometry.optics import across_region, analyser
from polcam.sensor.images import Mosaic
from polcam.sensor.layout import ANGLES_DEG, COLOUR_UNITS, COLOURS, PERIOD, UNITS, Array
from polcam.sensor.profile import Colours, Polarizer, Region, Row, Unit

_DIMMEST, _MOST_CLIPPED = 0.02, 0.002
_DEGREE = 4  # of the vignetting's polynomial; follows a cos^4 law to 0.3% out to 30 degrees
_UNEVEN = 0.03  # root mean square, about that polynomial
_MOST_GAIN_ERROR = 0.1
_MOST_TURN_DEG = 10
_MOST_EXTINCTION = 10_000
_MOST_MISFIT = 0.03


@dataclass(frozen=True)
class Reading:
    """The middle of a flat."""

    name: str
    light: Array  # (RGB, 4 angles), for each second if the exposure is known
    angle_deg: float | None  # of the polarizer in front; None if the light is unpolarized

    @classmethod
    def of(cls, mosaic: Mosaic, angle_deg: float | None) -> Reading:
        name = mosaic.provenance.facts["source"]
        rows, columns = (slice(side // 4, side - side // 4) for side in mosaic.values.shape[2:])
        middle = mosaic.values[:, :, rows, columns]
        light = np.array([middle[units].mean((0, 2, 3), np.float64) for units in COLOUR_UNITS])
        if mosaic.clipped.mean() > _MOST_CLIPPED:
            raise PolcamError(name, "is clipped, so it is no flat", "Take it with less exposure")
        if light.mean(1).min() < _DIMMEST:
            cause = f"is too dark in {COLOURS[light.mean(1).argmin()]} to be a flat"
            raise PolcamError(name, cause, "Take it in white light, with more exposure")
        return cls(name, light * mosaic.scale / (mosaic.exposure_s or 1), angle_deg)


def check_angle(flat: Reading) -> None:
    """Refuse one flat whose polarizer is plainly absent or elsewhere, whichever way angles turn."""
    stokes = stokes_of(flat.light.sum(0))
    seen, stated = float(np.degrees(aolp(stokes))), flat.angle_deg or 0.0
    if dolp(stokes) < 0.7:
        raise PolcamError(flat.name, "is hardly polarized", "Put the polarizer nearest to the lens")
    if min(abs((seen - way * stated + 90) % 180 - 90) for way in (1, -1)) > _MOST_TURN_DEG:
        raise PolcamError(
            flat.name, f"shows {seen:.0f} degrees, not {stated:g}", "Turn the polarizer"
        )


def fit_gains(flat: Reading) -> Colours[Unit]:
    """From unpolarized light, which says nothing of extinction or angle."""
    gains = flat.light / flat.light.mean(1, keepdims=True)
    if np.abs(gains - 1).max() > _MOST_GAIN_ERROR:
        cause = f"its four angles differ by {np.ptp(gains):.0%}, so its light is polarized"
        raise PolcamError(
            flat.name, cause, "Take it through a diffuser: sky and screens will not do"
        )
    return _colours([[Polarizer(gain=round(gain, 5)) for gain in row] for row in gains.tolist()])


def fit_polarizers(readings: Sequence[Reading]) -> tuple[Colours[Unit], float]:
    """From flats through a polarizer, and any unpolarized ones. Returns the residual too."""
    angles = np.array([reading.angle_deg or 0.0 for reading in readings])
    polarized = np.array([reading.angle_deg is not None for reading in readings])
    sources = 2 * analyser(angles, polarized.astype(float))
    if polarized.sum() < 3 or np.linalg.cond(sources[polarized]) > 12:
        cause = "the flats' angles are too few or too close together"
        raise PolcamError(
            "--polarized", cause, "Take three or more over 180 degrees; six is better"
        )
    units, residuals = [], []
    for light in np.array([reading.light for reading in readings]).swapaxes(0, 1):
        matrix, residual = _analyser_of(light, sources, polarized)
        gain, contrast = matrix[:, 0], np.hypot(*matrix.T[1:]) / matrix[:, 0]
        turn = (np.degrees(np.arctan2(matrix[:, 2], matrix[:, 1])) / 2 - ANGLES_DEG + 90) % 180 - 90
        _check(gain / gain.mean(), contrast, turn, residual)
        extinction = np.minimum((1 + contrast) / (1 - contrast).clip(1e-9), _MOST_EXTINCTION)
        rows = np.stack([gain / gain.mean(), extinction, turn], 1).tolist()
        units.append(
            [
                Polarizer(gain=round(g, 5), extinction=round(e, 1), turn_deg=round(t, 3))
                for g, e, t in rows
            ]
        )
        residuals.append(residual)
    return _colours(units), max(residuals)


def _analyser_of(light: Array, sources: Array, polarized: Array) -> tuple[Array, float]:
    """The (4, 3) matrix from Stokes vectors, (flats, 3), to readings, (flats, 4)."""
    light = light / light[polarized].mean()
    totals = light.mean(1)
    waves = np.linalg.lstsq(sources[polarized], totals[polarized], rcond=None)[0]
    drift = (totals - sources @ waves)[polarized]
    steady = drift.std() < 0.003 and np.hypot(*waves[1:]) < 0.025
    # Steady light averages out errors in the polarizer's setting; otherwise each flat's level is
    # an unknown, which takes a fourth flat to fix.
    free = ~polarized if steady else np.arange(len(light)) != polarized.argmax()
    if not steady and len(np.unique(sources.round(2), axis=0)) < 4:
        cause = "the light changed between the flats, and three cannot show how"
        raise PolcamError(
            "--polarized", cause, "Take more angles, or use an unpolarized, steady lamp"
        )
    levels = np.eye(len(light))[:, None, free] * light[..., None]
    design = np.hstack([np.kron(sources, np.eye(4)), -levels.reshape(light.size, -1)])
    target = (light * ~free[:, None]).ravel()
    solution = np.linalg.lstsq(design, target, rcond=None)[0]
    matrix = solution[:12].reshape(3, 4).T
    return matrix, float(np.std(design @ solution - target) / abs(matrix[:, 0].mean()))


def _check(gain: Array, contrast: Array, turn: Array, residual: float) -> None:
    if residual > _MOST_MISFIT or not (np.abs(gain - 1) < 3 * _MOST_GAIN_ERROR).all():
        cause = "the flats do not follow the angles given for them"
        raise PolcamError("--polarized", cause, "Check each flat's angle, and the black level")
    if contrast.min() < 0.5:
        cause = "the flats hardly change with their angle"
        raise PolcamError(
            "--polarized", cause, "Use a linear polarizer, not the back of a circular one"
        )
    if np.abs(turn).max() > _MOST_TURN_DEG:
        # Mirrored angles put 45 and 135 degrees a right angle out, so the turns have no mean.
        mean = np.exp(2j * np.radians(turn)).mean()
        if abs(mean) < 0.5:
            cause, remedy = "the angles run the other way from the sensor's", "Negate them"
        else:
            offset = np.degrees(np.angle(mean)) / 2
            cause = f"the angles given are {offset:+.0f} degrees from the sensor's"
            remedy = "Count them from the sensor's rows"
        raise PolcamError("--polarized", cause, remedy)


def _colours(units: list[list[Polarizer]]) -> Colours[Unit]:
    return Colours(*((a, b, c, d) for a, b, c, d in units))


def fit_vignetting(mosaic: Mosaic, region: Region) -> tuple[Colours[tuple[Row, ...]], float]:
    """A smooth fall-off for each colour, 1 at the region's centre, and the residual about it."""
    shape = mosaic.values.shape[2:]
    rows, columns = (min(side, 48) for side in shape)
    kept = np.add.outer(*[np.arange(_DEGREE + 1)] * 2) <= _DEGREE
    designs, levels = [], []
    for planes, place in zip(mosaic.values, UNITS, strict=True):
        small = cv2.resize(planes.mean(0), (columns, rows), interpolation=cv2.INTER_AREA)
        y, x = (
            across_region(
                mosaic.corner[axis]
                + 2 * place[axis]
                + 0.5
                + PERIOD * ((np.arange(count) + 0.5) * shape[axis] / count - 0.5),
                region,
                axis,
            )
            for axis, count in enumerate(small.shape)
        )
        grid = np.meshgrid(y, x, indexing="ij")
        terms = np.polynomial.polynomial.polyvander2d(*grid, [_DEGREE] * 2)
        designs.append(terms.reshape(small.size, -1)[:, kept.ravel()])
        levels.append(np.log(small.clip(1e-4)).ravel())
    fitted, residuals = [], []
    for units in COLOUR_UNITS:
        design, level = np.concatenate(designs[units]), np.concatenate(levels[units])
        solution = np.linalg.lstsq(design, level, rcond=None)[0]
        residuals.append(float(np.std(design @ solution - level)))
        matrix = np.zeros(kept.shape)
        matrix[kept] = np.append(0, solution[1:]).round(5)
        fitted.append(tuple(tuple(row[on].tolist()) for row, on in zip(matrix, kept, strict=True)))
    if max(residuals) > _UNEVEN:
        cause = f"is uneven by {max(residuals):.0%}, so it is no flat"
        raise PolcamError(mosaic.provenance.facts["source"], cause, "Take it through a diffuser")
    return Colours(*fitted), max(residuals)
