"""Whether a profile holds for a frame."""

from __future__ import annotations

from polcam.errors import PolcamError
from polcam.options import FrameOptions
from polcam.sensor.frame import Frame
from polcam.sensor.profile import Profile, Settings

_GAIN_DB = 0.2  # cameras round the gain that they are given
_BLACK = 0.004  # of full scale


def settings_of(frame: Frame, options: FrameOptions) -> Settings:
    """What a frame says about how its camera was set."""
    stated = frame.metadata.black is not None and options.black is None
    top, left = frame.origin or (0, 0)
    return Settings(
        sensor=frame.metadata.sensor or "colour",
        gain_db=frame.metadata.gain_db,
        bits=8 if frame.white <= 255 and frame.codes.itemsize == 1 else 12,
        black=round(frame.black / frame.white, 5) if stated else None,
        region=(left, top, frame.codes.shape[1], frame.codes.shape[0]),
        lens=frame.labels.lens,
        f_number=frame.labels.f_number,
    )


def check_profile(profile: Profile, frame: Frame, options: FrameOptions) -> None:
    """Refuse a profile from another camera or other settings. What is unstated is not held."""
    then, now = profile.settings, settings_of(frame, options)
    remedy = "Calibrate this camera with these settings, or leave the profile out with --calib none"

    def refuse(cause: str, remedy: str = remedy) -> PolcamError:
        return PolcamError(frame.name, f"the profile {profile.name} {cause}", remedy)

    serial = frame.metadata.serial
    if profile.serial and serial and profile.serial.casefold() != serial.casefold():
        raise refuse(f"is for the camera with serial {profile.serial}, not {serial}")
    if then.sensor and then.sensor != now.sensor:
        raise refuse(
            f"is for the {then.sensor} sensor", f"Give --sensor {then.sensor}, if it is that"
        )
    if _differ(then.gain_db, now.gain_db, _GAIN_DB):
        raise refuse(f"is for a gain of {then.gain_db:g} dB, not {now.gain_db:g} dB")
    if _differ(then.bits, now.bits, 0):
        raise refuse(f"is for {then.bits}-bit frames, not {now.bits}-bit ones")
    black = profile.black if then.black is None else then.black
    if _differ(black, now.black, _BLACK):
        raise refuse(f"is for a black level of {black:.2%}, not {now.black:.2%}")
    if not (profile.defects or profile.vignetting) or not then.region or not now.region:
        return
    if frame.origin is None and then.region[2:] != now.region[2:]:
        raise refuse("needs to know where on the sensor this crop lies", "Give --offset X,Y")
    if profile.vignetting:
        remedy = "Calibrate with a flat taken this way, or use a copy without its `vignetting`"
        if then.lens and now.lens and then.lens.casefold().split() != now.lens.casefold().split():
            raise refuse(f"has the vignetting of the lens {then.lens}, not {now.lens}", remedy)
        if _differ(then.f_number, now.f_number, 0.05):
            raise refuse(
                f"has the vignetting of f/{then.f_number:g}, not f/{now.f_number:g}", remedy
            )
        (x, y, width, height), (left, top, across, down) = then.region, now.region
        inside = 0 <= left - x <= width - across and 0 <= top - y <= height - down
        if frame.origin is not None and not inside:
            raise refuse(f"knows the vignetting only in the region {then.region}", remedy)


def _differ(a: float | None, b: float | None, tolerance: float) -> bool:
    return a is not None and b is not None and abs(a - b) > tolerance
