"""The output EXR, and HDR images from elsewhere."""

from __future__ import annotations

import ctypes
import io
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import OpenEXR

from polcam.errors import PolcamError, reading
from polcam.files.atomic import Watched, replacing
from polcam.files.rasters import check_pixels
from polcam.options import Extra
from polcam.polarimetry.stokes import angles_of, aolp, dolp
from polcam.sensor.images import Flag, Provenance, StokesImage
from polcam.sensor.layout import ANGLES_DEG, COLOURS, Array
from polcam.threads import THREADS, threaded
from polcam.version import VERSION

FORMAT_VERSION = 1
HDR_SUFFIXES = (".exr", ".hdr")
_PREFIX = "polcam:"
_NOT_FACTS = ("format", "noiseFloor", "fingerprint", "assumptions", "warnings")
_STOKES = [[f"S{k}.{colour}" for colour in COLOURS] for k in range(3)]
_HALF = np.finfo(np.float16)
_DAMAGED = "is damaged, cut short or not an HDR image", "Copy or make it again"


def is_hdr(path: Path) -> bool:
    return path.suffix.lower() in HDR_SUFFIXES


def write_exr(
    path: str | Path, image: StokesImage, extras: tuple[Extra, ...] = (), float32: bool = False
) -> None:
    packed_exr(Path(path), image, extras, float32)()


def packed_exr(
    path: Path, image: StokesImage, extras: tuple[Extra, ...], float32: bool, fingerprint: str = ""
) -> Callable[[], None]:
    """What compresses and writes the file. It holds half floats only, so `image` can be let go."""
    kind = np.float32 if float32 or not _half_holds(image) else np.float16
    layers = {f"S{k}": plane for k, plane in enumerate(image.stokes)}
    if "dolp" in extras:
        layers["DoLP"] = dolp(image.stokes)
    if "aolp" in extras:
        layers["AoLP"] = aolp(image.stokes)
    if "angles" in extras:
        layers |= {
            f"I{a}": plane for a, plane in zip(ANGLES_DEG, angles_of(image.stokes), strict=True)
        }
    # OpenEXR ignores strides, so every channel must be contiguous.
    channels: dict[str, Array] = {
        f"{layer}.{colour}": planes[..., k]
        for layer, planes in layers.items()
        for k, colour in enumerate(COLOURS)
    }
    converted = threaded(partial(np.ascontiguousarray, dtype=kind), channels.values())
    channels = dict(zip(channels, converted, strict=True))
    channels |= {colour: channels[f"S0.{colour}"] for colour in COLOURS}
    channels |= {
        name: np.ascontiguousarray(getattr(image, name), np.uint32) for name in ("clipped", "flags")
    }
    return partial(_write, path, _header(image, fingerprint), channels)


def _write(path: Path, header: dict[str, Any], channels: dict[str, Array]) -> None:
    _set_up()
    with replacing(path) as file:
        watched = Watched(file)
        OpenEXR.File(header, channels).write(watched)
        if watched.error:  # OpenEXR writes its table of lines last, and ignores a failure there
            raise watched.error


@cache
def _set_up() -> None:
    if not OpenEXR.global_thread_count():
        OpenEXR.set_global_thread_count(THREADS)
    # Level 1 takes a third less time than the usual 4, for 6% more bytes. Only OpenEXR's C
    # interface sets it, and not every build exposes that.
    with suppress(OSError, AttributeError):
        ctypes.CDLL(OpenEXR.__file__).exr_set_default_zip_compression_level(1)


def _half_holds(image: StokesImage) -> bool:
    """Whether half floats neither overflow nor lose shadows that stand above the noise."""
    s0 = image.stokes[0]
    if s0.max() >= float(_HALF.max):
        return False
    if image.noise_floor >= 16 * float(_HALF.smallest_subnormal):
        return True
    return not ((s0 > image.noise_floor) & (s0 < float(_HALF.smallest_normal))).any()


def _header(image: StokesImage, fingerprint: str) -> dict[str, Any]:
    provenance = image.provenance
    texts = provenance.facts | {
        "fingerprint": fingerprint,
        "assumptions": "\n".join(provenance.assumptions),
        "warnings": "\n".join(provenance.warnings),
    }
    header: dict[str, Any] = {
        "type": OpenEXR.scanlineimage,
        "compression": OpenEXR.ZIPS_COMPRESSION,  # a tenth quicker than ZIP, and as small
        "software": f"polcam {VERSION}",
        f"{_PREFIX}format": FORMAT_VERSION,
        f"{_PREFIX}noiseFloor": float(image.noise_floor),
    }
    # File names can hold bytes that are not text.
    header |= {
        _PREFIX + key: text.encode(errors="replace").decode() for key, text in texts.items() if text
    }
    if image.exposure_s is not None:
        header["expTime"] = float(image.exposure_s)
    return header


def _open(path: Path, fingerprint: str = "") -> tuple[Mapping[str, Any], dict[str, Array]]:
    """The header and the channels by name. If it lacks a `fingerprint` given, there are none."""
    _set_up()
    try:
        with reading(path), path.open("rb") as file:
            header = dict(OpenEXR.File(file, header_only=True).header())
            if fingerprint and header.get(f"{_PREFIX}fingerprint") != fingerprint:
                return header, {}
            low, high = header["dataWindow"]
            check_pixels(path, *(int(b) - int(a) + 1 for a, b in zip(low, high, strict=True)))
            file.seek(0)
            exr = OpenEXR.File(io.BytesIO(file.read()), separate_channels=True)
        return dict(exr.header()), {
            name: channel.pixels for name, channel in exr.channels().items()
        }
    except (RuntimeError, ValueError) as error:
        raise PolcamError(path, *_DAMAGED) from error


def read_exr(path: str | Path) -> StokesImage:
    """An EXR that polcam wrote."""
    return _own(Path(path), *_open(Path(path)))


def read_fingerprinted(path: Path, fingerprint: str) -> Provenance | None:
    """None unless it is a whole EXR with this fingerprint."""
    try:
        header, channels = _open(path, fingerprint)
    except PolcamError:
        return None
    return _provenance(header) if channels else None


def _provenance(header: Mapping[str, Any]) -> Provenance:
    own = {
        key.removeprefix(_PREFIX): value for key, value in header.items() if key.startswith(_PREFIX)
    }
    return Provenance(
        {key: value for key, value in own.items() if key not in _NOT_FACTS},
        *(tuple(own.get(key, "").splitlines()) for key in ("assumptions", "warnings")),
    )


def _own(path: Path, header: Mapping[str, Any], channels: dict[str, Array]) -> StokesImage:
    found = header.get(f"{_PREFIX}format")
    if found is None or not {"clipped", "flags"}.union(*_STOKES) <= channels.keys():
        raise PolcamError(
            path, "lacks polcam's channels or header", "Give an EXR that polcam wrote"
        )
    if found != FORMAT_VERSION:
        raise PolcamError(path, f"is in version {found} of polcam's format", "Upgrade polcam")
    stokes = np.array([[channels[name] for name in layer] for layer in _STOKES], np.float32)
    clipped, flags = (channels[name].astype(np.uint8) for name in ("clipped", "flags"))
    return StokesImage(
        np.moveaxis(stokes, 1, -1),
        clipped,
        flags,
        header.get("expTime"),
        header.get(f"{_PREFIX}noiseFloor", 0.0),
        _provenance(header),
    )


def read_any_exr(path: Path) -> tuple[StokesImage, bool]:
    """Any tool's .exr or .hdr, made finite, and whether it has Stokes layers as Mitsuba's do."""
    header: Mapping[str, Any] = {}
    if path.suffix.lower() != ".exr":
        layers = [_read_hdr(path)]
    else:
        header, channels = _open(path)
        if f"{_PREFIX}format" in header:
            return _own(path, header, channels), True
        choices = (_STOKES, [list(COLOURS)], [["Y"] * 3])
        names = next((c for c in choices if set().union(*c) <= channels.keys()), None)
        if names is None:
            cause = "has neither R, G and B channels nor Y"
            raise PolcamError(path, cause, "Save it as a plain RGB image")
        layers = [np.dstack([channels[name] for name in layer]) for layer in names]
    stokes = np.zeros((3, *layers[0].shape), np.float32)
    stokes[: len(layers)] = np.nan_to_num(layers)
    if len(layers) == 1:  # plain RGB has white at 1, where S0 has it at 2
        stokes[0] = 2 * np.minimum(stokes[0], 1e30)
    np.maximum(stokes[0], 0, out=stokes[0])
    nothing = np.zeros(stokes.shape[1:3], np.uint8)
    flags = nothing + np.uint8(Flag.POLARIZATION_UNKNOWN * (len(layers) == 1))
    return StokesImage(stokes, nothing, flags, header.get("expTime")), len(layers) == 3


def _read_hdr(path: Path) -> Array:
    with reading(path):
        data = np.fromfile(path, np.uint8)
    # Radiance's header ends with the size, which must be checked before decoding.
    size = re.search(rb"\n-Y (\d{1,9}) \+X (\d{1,9})\n", data[:65536].tobytes())
    if size is None:
        raise PolcamError(path, *_DAMAGED)
    check_pixels(path, int(size[2]), int(size[1]))
    decoded = cv2.imdecode(data, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
    if decoded is None:
        raise PolcamError(path, *_DAMAGED)
    return decoded[..., ::-1]
