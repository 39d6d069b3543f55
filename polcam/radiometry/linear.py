"""From a frame's codes to linear light, with clipping found on single photosites."""

from __future__ import annotations

import math

import numpy as np
from msgspec.structs import asdict

from polcam.radiometry import levels
from polcam.sensor import layout, packing
from polcam.sensor.frame import Frame
from polcam.sensor.images import Mosaic, Provenance
from polcam.sensor.noise import Noise

_NEARLY = 0.9985  # of the clip code; takes in the top of a 10-bit converter and no 8-bit code


def linearize(frame: Frame) -> Mosaic:
    """The frame as a linear mosaic. One frame cannot reveal a response curve, so none is undone."""
    extended, window = layout.whole_periods(frame.codes, frame.phase)
    codes = layout.split(extended)
    span = frame.white - frame.black
    clip_codes, corrections, warnings = _inspect(frame, codes)

    tops = np.array([clip_codes[colour] for colour in layout.UNIT_COLOURS], np.float32).reshape(
        4, 1, 1, 1
    )
    values = np.minimum(codes, tops, dtype=np.float32)
    clipped = values >= tops - (1 - _NEARLY) * span
    values -= np.float32(frame.black)
    values /= np.float32(span)

    metadata = frame.metadata
    gain_db = metadata.gain_db or 0.0
    about = {name: getattr(metadata, name) for name in ("time", "camera", "serial")}
    about |= asdict(frame.labels) | {"tags": ", ".join(frame.labels.tags)}
    facts = {"source": frame.name, "profile": "none"} | {
        key: str(value) for key, value in about.items() if value
    }
    if metadata.simulated:
        facts["simulated"] = "yes"
    assumptions = (*frame.assumptions, "the response is linear", *corrections)
    return Mosaic(
        values=values,
        clipped=clipped,
        clip_levels=tuple(((tops.ravel() - frame.black) / span).tolist()),
        window=window,
        noise=_noise(frame, gain_db),
        exposure_s=metadata.exposure_us and metadata.exposure_us / 1e6,
        scale=10 ** (-gain_db / 20),
        provenance=Provenance(facts, assumptions, tuple(warnings)),
    )


def _inspect(frame: Frame, codes: layout.Array) -> tuple[list[float], list[str], list[str]]:
    """The code at which each colour clips, the corrections that implies, and warnings."""
    colours = levels.histograms(codes, frame.white)
    clip_codes, corrections, warnings, low = [], [], [], {}
    for name, histogram in zip(layout.COLOURS, colours, strict=True):
        top = histogram.pile_up(frame.white)
        if top is None or top >= frame.white or top <= frame.black:
            top = frame.white
        elif top >= levels.CLIPS_FROM * frame.white:
            corrections.append(f"{name} clips at {top:g}, where its codes pile up")
        else:
            low[name], top = top, frame.white
        clip_codes.append(top)
    if low:
        where = ", ".join(f"{code:g} in {name}" for name, code in low.items())
        advice = f"If the camera clips there, give --white {min(low.values()):g}"
        warnings.append(f"The brightest codes pile up at {where}, well under white. {advice}.")
    floor = levels.pedestal(colours, frame.black, frame.white)
    # A stated black level stands, unless it looks like 12-bit units given for a left-aligned file.
    if floor is not None and (frame.metadata.black is None or 0 < 8 * frame.black < floor):
        advice = "If the camera had a black level, give it with --black, or DoLP will be too low"
        warnings.append(f"No colour is darker than about code {floor:g}. {advice}.")
    return clip_codes, corrections, warnings


def _noise(frame: Frame, gain_db: float) -> Noise:
    """The sensor's noise, with the rounding to codes counted as read noise."""
    noise = Noise().at_gain(gain_db)
    step = max(1, frame.white / packing.WHITE_12_BIT) if frame.codes.dtype.kind == "u" else 0
    rounding = noise.electrons_at_white * step / (frame.white - frame.black) / math.sqrt(12)
    return Noise(noise.electrons_at_white, math.hypot(noise.read_electrons, rounding))
