"""From a frame's codes to linear light, with clipping found on single photosites."""

from __future__ import annotations

from msgspec.structs import asdict

from polcam.options import DEFAULTS, FrameOptions
from polcam.radiometry import levels
from polcam.radiometry.colours import check_colours
from polcam.radiometry.decoding import Decoder
from polcam.radiometry.defects import Repair, corner_of
from polcam.radiometry.patches import Patches
from polcam.radiometry.validity import check_profile
from polcam.sensor import layout
from polcam.sensor.frame import Frame
from polcam.sensor.images import Mosaic, Provenance
from polcam.sensor.noise import Noise
from polcam.sensor.profile import NO_PROFILE, Profile
from polcam.sensor.response import Response


def linearize(
    frame: Frame, profile: Profile = NO_PROFILE, options: FrameOptions = DEFAULTS
) -> Mosaic:
    """The frame as a linear mosaic. One frame cannot reveal its response, so the profile says."""
    check_profile(profile, frame, options)
    repair = Repair(frame, profile)
    extended, window = layout.whole_periods(repair(frame.codes), frame.phase)
    codes = layout.split(extended)
    tops, corrections, warnings = _inspect(frame, codes, profile)
    patches = Patches.of(extended)
    warnings += check_colours(frame, patches.mean, patches.high)
    decoder = Decoder(stated_response(frame, profile, options), frame.white, tops)
    values, clipped = decoder.planes(codes)

    assumed = [] if profile.response else ["the response is linear"]
    if frame.metadata.black is None and profile.black is None:
        assumed.append("black is 0")
    provenance = provenance_of(frame, profile).adding(*assumed, *corrections)
    exposure_us = frame.metadata.exposure_us
    return Mosaic(
        values=values,
        clipped=clipped,
        clip_levels=decoder.clip_levels(),
        flags=repair.flags(),
        window=window,
        corner=corner_of(frame, profile),
        noise=decoder.with_rounding(stated_noise(frame, profile), frame.step),
        noise_is_known=bool(profile.noise) or frame.metadata.gain_db is not None,
        mono=frame.metadata.sensor == "mono",
        exposure_s=exposure_us and real_exposure_us(exposure_us, profile.exposure_offset_us) / 1e6,
        scale=gain_scale(frame),
        provenance=provenance.warning(*warnings),
    )


def real_exposure_us(reported_us: float, offset_us: float) -> float:
    return max(reported_us + offset_us, 0.1 * reported_us)


def gain_scale(frame: Frame) -> float:
    """What brings the frame's light to 0 dB."""
    return 10 ** (-(frame.metadata.gain_db or 0.0) / 20)


def stated_response(frame: Frame, profile: Profile, options: FrameOptions) -> Response:
    """The profile's curves. Black is the user's, else the measured one, else the one set."""
    measured = profile.black if options.black is None else None
    black = frame.black / frame.white if measured is None else measured
    return Response(profile.response.each(), black) if profile.response else Response(black=black)


def stated_noise(frame: Frame, profile: Profile) -> Noise:
    usual = Noise().at_gain(frame.metadata.gain_db or 0.0)
    if profile.noise is None:
        return usual
    read = profile.noise.read_electrons
    return Noise(profile.noise.electrons_at_white, usual.read_electrons if read is None else read)


def provenance_of(frame: Frame, profile: Profile) -> Provenance:
    about = {name: getattr(frame.metadata, name) for name in ("time", "camera", "serial", "sensor")}
    about |= asdict(frame.labels) | {"tags": ", ".join(frame.labels.tags)}
    about["simulated"] = frame.metadata.simulated and "yes"
    facts = {"source": frame.name, "profile": profile.name}
    facts |= {key: str(value) for key, value in about.items() if value}
    return Provenance(facts, frame.assumptions, (profile.caveat,) if profile.caveat else ())


def _inspect(
    frame: Frame, codes: layout.Array, profile: Profile
) -> tuple[tuple[float, ...], list[str], list[str]]:
    """The level at which each colour clips, the corrections that implies, and warnings."""
    colours = levels.histograms(codes, frame.white)
    whites = profile.white.each() if profile.white else (1.0, 1.0, 1.0)
    tops, corrections, warnings, low = [], [], [], {}
    for name, histogram, share in zip(layout.COLOURS, colours, whites, strict=True):
        top, white = histogram.pile_up(frame.white), share * frame.white
        if top is None or top >= white - 0.5 * frame.step * frame.white or top <= frame.black:
            top = white
        elif top >= levels.CLIPS_FROM * white:
            corrections.append(f"{name} clips at {top:g}, where its codes pile up")
        else:
            low[name], top = top, white
        tops.append(top / frame.white)
    if low:
        where = ", ".join(f"{code:g} in {name}" for name, code in low.items())
        advice = f"If the camera clips there, give --white {min(low.values()):g}"
        warnings.append(f"The brightest codes pile up at {where}, well under white. {advice}.")
    floor = levels.pedestal(colours, frame.black, frame.white) if profile.black is None else None
    # A stated black level stands, unless it looks like 12-bit units given for a left-aligned file.
    if floor is not None and (frame.metadata.black is None or 0 < 8 * frame.black < floor):
        advice = "If the camera had a black level, give it with --black, or DoLP will be too low"
        warnings.append(f"No colour is darker than about code {floor:g}. {advice}.")
    return tuple(tops), corrections, warnings
