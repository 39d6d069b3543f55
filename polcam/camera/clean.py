"""Setting up a GenICam camera so that nothing bends its frames.

Settings outlive the program that made them, so none is trusted. The order matters: earlier nodes
lock later ones.
"""

from __future__ import annotations

import re
from contextlib import suppress

from polcam.camera.nodes import Link, Settings
from polcam.camera.plans import Plan
from polcam.errors import PolcamError
from polcam.options import PixelFormat, Sensor
from polcam.sensor import packing
from polcam.sensor.frame import Metadata
from polcam.sensor.layout import FULL_SHAPE

_MOSAIC_FORMATS = {
    "colour": re.compile(r"(?:Polarized)?Bayer(RG|BG)(?:Polarized)?(8|16|12|12p|12Packed)"),
    "mono": re.compile(r"(?:Polarized|(?:Polarized?)?Mono)()(8|16|12|12p|12Packed)"),
}
# By the end of a format's name, best first: how its bytes are laid out, and its white.
_DEPTHS: dict[str, tuple[PixelFormat, int]] = {
    "8": ("8", 255),
    "16": ("16", packing.WHITE_LEFT_ALIGNED),
    "12": ("16", packing.WHITE_12_BIT),
    "12p": ("12p", packing.WHITE_12_BIT),
    "12Packed": ("12Packed", packing.WHITE_12_BIT),
}
_PROCESSING = (
    "IspEnable",
    "GammaEnable",
    "LUTEnable",
    "SharpeningEnable",
    "SaturationEnable",
    "ColorTransformationEnable",
    "DefectCorrectStaticEnable",  # it averages neighbours, which may lie behind other polarizers
)
_BLACK_IN_PERCENT = re.compile("FLIR|Point Grey", re.IGNORECASE)


def clean(settings: Settings, plan: Plan) -> tuple[Metadata, list[str]]:
    """Apply the plan's settings. Returns what the frames will share, and warnings."""
    link = settings.link
    for name in ("PixelFormat", "Width", "Height"):
        if not link.readable(name):  # any other node that is missing is passed over
            raise PolcamError(
                "camera", f"its {name} cannot be read", "Unplug it and plug it in again"
            )
    _wake(link)
    settings.choose("TriggerSelector", "FrameStart")
    settings.put("TriggerMode", "Off")
    settings.put("AcquisitionFrameRateEnable", False)
    for name in (
        "BinningHorizontal",
        "BinningVertical",
        "DecimationHorizontal",
        "DecimationVertical",
    ):
        settings.put(name, 1)
    for name in ("ReverseX", "ReverseY"):
        settings.put(name, False)
    settings.choose("TestPattern", "Off")
    # Cameras start at 10 bits whatever their pixel format.
    settings.choose("AdcBitDepth", "Bit12")
    settings.choose("SensorBitDepth", "Bpp12")
    colours, (pixel_format, white) = _format(settings, plan.sensor, plan.bits)
    settings.choose("ExposureAuto", "Off")
    settings.choose("ExposureMode", "Timed")
    gain_db = _gain(settings, plan.gain_db)
    # Off only freezes the ratios, and they are multiplied into raw pixels.
    settings.choose("BalanceWhiteAuto", "Off")
    for colour in ("Red", "Blue"):
        if settings.choose("BalanceRatioSelector", colour):
            settings.put("BalanceRatio", 1.0, 0.002, f"BalanceRatio{colour}")
    for name in _PROCESSING:
        settings.put(name, False)
    if not link.readable("GammaEnable"):
        settings.put("Gamma", 1.0, 0.002)
    _region(settings, plan.region)
    black_share = _black(settings, plan.black_percent)
    metadata = Metadata(
        version=1,
        pixel_format=pixel_format,
        size=plan.region[2:],
        offset=plan.region[:2],
        sensor=plan.sensor,
        colours="BGGR" if colours == "BG" else "RGGB",
        black=None if black_share is None else round(black_share * white, 2),
        white=white,
        gain_db=gain_db,
        camera=_text(link, "DeviceModelName"),
        serial=link.serial,
        firmware=_text(link, "DeviceFirmwareVersion") or _text(link, "DeviceVersion"),
    )
    unknown = "This make's black level was left as it is, as its unit is unknown. Take dark frames."
    return metadata, [unknown] if black_share is None else []


def _text(link: Link, name: str) -> str | None:
    return str(link.get(name)) if link.readable(name) else None


def _wake(link: Link) -> None:
    """Undo what a crashed program leaves behind. None of it is worth restoring."""
    with suppress(PolcamError):  # a camera that is not streaming may refuse
        link.execute("AcquisitionStop")
    for name, off in (
        ("TLParamsLocked", 0),
        ("SequencerMode", "Off"),
        ("SequencerConfigurationMode", "Off"),
    ):
        if link.readable(name) and link.get(name) != off:
            link.set(name, off)
    if link.readable("SensorWidth") and link.readable("SensorHeight"):
        height, width = int(link.get("SensorHeight")), int(link.get("SensorWidth"))
        # Some makers count the sensor's few border photosites.
        if not (0 <= height - FULL_SHAPE[0] <= 32 and 0 <= width - FULL_SHAPE[1] <= 32):
            cause = f"its sensor is {width}x{height}, so it is no IMX250MYR"
            raise PolcamError(
                "camera", cause, "Choose another with --serial; `polcam cameras` lists them"
            )


def _format(settings: Settings, sensor: Sensor, bits: int) -> tuple[str, tuple[PixelFormat, int]]:
    offered = settings.link.entries("PixelFormat")
    # A colour camera makes its Mono formats by mixing photosites, which destroys the mosaic.
    if sensor == "mono" and any("Bayer" in name and "Polarized" in name for name in offered):
        raise PolcamError("camera", "it has the colour sensor", "Leave --sensor out")
    matches = [
        m
        for m in map(_MOSAIC_FORMATS[sensor].fullmatch, offered)
        if m and (m[2] == "8") == (bits == 8)
    ]
    if not matches:
        cause = f"it has no {bits}-bit {sensor} mosaic format among {', '.join(offered)}"
        raise PolcamError("camera", cause, "Try the other --bits or --sensor")
    # The plain names come first: they are the ones known to deliver the whole mosaic.
    best = min(matches, key=lambda m: (m[1] != "RG", list(_DEPTHS).index(m[2]), len(m[0])))
    settings.put("PixelFormat", best[0])
    return best[1], _DEPTHS[best[2]]


def _gain(settings: Settings, gain_db: float) -> float:
    link = settings.link
    settings.choose("GainAuto", "Off")
    settings.choose("GainSelector", "All")
    if link.readable("Gain"):
        _check_limits(link, "Gain", gain_db)
        settings.put("Gain", gain_db, 0.2)
        return round(float(link.get("Gain")), 3)
    if gain_db:
        raise PolcamError("camera", "its gain is not set in decibels", "Leave the gain at 0")
    if link.readable("GainRaw"):
        settings.put("GainRaw", int(link.limits("GainRaw")[0]))
    return 0.0


def _region(settings: Settings, region: tuple[int, int, int, int]) -> None:
    # An offset limits the size and a size the offset, so go by way of the corner.
    names = ("OffsetX", "OffsetY", "Width", "Height", "OffsetX", "OffsetY")
    for name, value in zip(names, (0, 0, *region[2:], *region[:2]), strict=True):
        _check_limits(settings.link, name, value)
        settings.put(name, value)


def _black(settings: Settings, percent: float) -> float | None:
    """Set the black level, and return it as a share of white if this make's unit is known."""
    link = settings.link
    settings.choose("BlackLevelSelector", "All")
    known = link.readable("BlackLevel") and _BLACK_IN_PERCENT.search(
        _text(link, "DeviceVendorName") or ""
    )
    if known:
        _check_limits(link, "BlackLevel", percent)
        settings.put("BlackLevel", percent, 0.1)
    for name in ("BlackLevel", "BlackLevelClampingEnable"):
        if found := _text(link, name):
            settings.read_back[name] = found
    return float(link.get("BlackLevel")) / 100 if known else None


def _check_limits(link: Link, name: str, value: float) -> None:
    if link.readable(name) and link.get(name) != value:
        low, high = link.limits(name)
        if not low <= value <= high:
            raise PolcamError(
                "camera", f"its {name} cannot be {value:g}", f"Keep it from {low:g} to {high:g}"
            )
