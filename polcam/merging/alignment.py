"""Following a bumped tripod. A pose is a 2x3 matrix from the merge's periods to a frame's."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np

from polcam.merging.exposure import Exposure
from polcam.sensor.layout import PERIOD, Array

STILL = np.eye(2, 3, dtype=np.float32)
_WORKING_SIDE = 320
_LEAST_SIDE = 24
_LEAST_SHIFT = 0.4  # photosites
_BETTER = 0.75  # of the old difference between the two pictures
_FLOOR = 0.1  # under the logarithm, of a period's sum of sixteen photosites


def distance(a: Array, b: Array, shape: tuple[int, ...]) -> float:
    """The most by which two poses differ over planes of this shape, in photosites."""
    corners = np.array([[0, 0, shape[1], shape[1]], [0, shape[0], 0, shape[0]], [1, 1, 1, 1]])
    return PERIOD * float(np.hypot(*((a - b) @ corners)).max())


def find_pose(level: Array, known: Array, frame: Exposure, current: Array) -> Array:
    """A pose that brings `frame` clearly nearer than `current` to the merge so far, else `current`.

    `level` and `known` are (4 units, rows, columns): the sums so far, and where they are measured.
    """
    shape = level.shape[1:]
    if min(shape) < _LEAST_SIDE:
        return current
    expected, seen = level.sum(0) * np.float32(frame.time), frame.sums.sum(0)
    # Holding both to one ceiling gives clipped areas the same outline in each.
    tops = [
        np.quantile(picture[lost], 0.2)
        for picture, lost in ((expected, ~known.all(0)), (seen, frame.clipped.any(0)))
        if lost.mean() > 0.002
    ]
    shrink = -(-max(shape) // _WORKING_SIDE)
    expected, seen = (
        np.log(
            cv2.resize(
                p.clip(0, min(tops, default=None)),
                None,
                None,
                1 / shrink,
                1 / shrink,
                cv2.INTER_AREA,
            )
            + _FLOOR
        )
        for p in (expected, seen)
    )
    window = cv2.createHanningWindow(expected.shape[::-1], cv2.CV_32F)
    shift, _ = cv2.phaseCorrelate(expected - expected.mean(), seen - seen.mean(), window)
    small: Array = STILL.copy()
    small[:, 2] = shift
    with suppress(cv2.error):  # it gives up on featureless pictures, and the shift then stands
        until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-5)
        small = cv2.findTransformECC(expected, seen, small.copy(), cv2.MOTION_EUCLIDEAN, until)[1]
    pose = _rescaled(small, shrink)
    if not np.isfinite(pose).all() or distance(pose, current, shape) < _LEAST_SHIFT:
        return current
    before, after = (
        np.abs(_warp(seen, each, cv2.BORDER_REPLICATE) - expected)[window > 0.05].mean()
        for each in (_rescaled(current, 1 / shrink), small)
    )
    if after > _BETTER * before:
        return current
    return STILL if distance(pose, STILL, shape) < _LEAST_SHIFT else pose


def aligned(frame: Exposure, pose: Array) -> Exposure:
    """The frame on the merge's grid. Each plane moves alike, so no polarization is made up."""
    if pose is STILL:
        return frame
    values = np.array([[_warp(plane, pose) for plane in unit] for unit in frame.values])
    # What the frame does not cover counts as clipped at zero: a bound that says nothing.
    sound = np.array([_warp((~clipped).astype(np.float32), pose) for clipped in frame.clipped])
    values *= _warp(np.ones_like(sound[0]), pose) > 0.999
    return replace(frame, values=values, sums=values.sum(1), clipped=sound < 0.999)


def _warp(plane: Array, pose: Array, border: int = cv2.BORDER_CONSTANT) -> Array:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(plane, pose, plane.shape[::-1], None, flags, border)


def _rescaled(pose: Array, factor: float) -> Array:
    """The pose for pictures `factor` times as large."""
    grow = np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2], [0, 0, 1]])
    return (grow @ np.vstack([pose, [0, 0, 1]]) @ np.linalg.inv(grow))[:2].astype(np.float32)
