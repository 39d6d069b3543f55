"""What a file holds."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from polcam.errors import PolcamError
from polcam.files.exr import read_exr
from polcam.files.frames import read_frame
from polcam.files.weights import read_weights
from polcam.options import DEFAULTS, FrameOptions
from polcam.polarimetry.stokes import dolp
from polcam.radiometry.linear import linearize
from polcam.sensor.images import Flag
from polcam.sensor.layout import Array, weave

Report = dict[str, Any]


def info(path: str | Path, options: FrameOptions = DEFAULTS) -> Report:
    """Describe a frame, an EXR or a weights file in values that JSON can hold.

    The whole file is read, so a damaged one raises `PolcamError`.
    """
    path = Path(path)
    if os.path.isdir(path):
        raise PolcamError(path, "is a folder", "Give a frame, an EXR or a weights file")
    if path.suffix.lower() == ".exr":
        return _exr(path)
    if path.suffix.lower() == ".safetensors":
        return _weights(path)
    return _frame(path, options)


def _percent(mask: Array) -> float:
    return round(100 * float(mask.mean()), 3)


def _frame(path: Path, options: FrameOptions) -> Report:
    frame = read_frame(path, options)
    mosaic = linearize(frame)
    counts = weave(mosaic.clipped.sum(1, dtype=np.uint8))[mosaic.window]
    return {
        "kind": "frame",
        **msgspec.to_builtins(frame.metadata),
        "size": frame.codes.shape[::-1],
        "black": frame.black,
        "white": frame.white,
        "code_range": [frame.codes.min().item(), frame.codes.max().item()],
        "units_partly_clipped_percent": _percent((counts > 0) & (counts < 4)),
        "units_wholly_clipped_percent": _percent(counts == 4),
        "assumptions": mosaic.provenance.assumptions,
        "warnings": mosaic.provenance.warnings,
    }


def _exr(path: Path) -> Report:
    image = read_exr(path)
    usable = image.flags & (Flag.TOO_DARK | Flag.POLARIZATION_UNKNOWN) == 0
    degrees = dolp(image.stokes.sum(-1))[usable]
    return {
        "kind": "exr",
        "size": image.clipped.shape[::-1],
        "exposure_us": image.exposure_s and round(image.exposure_s * 1e6, 2),
        **image.provenance.facts,
        "s0_median": float(np.median(image.stokes[0])),
        "s0_max": float(image.stokes[0].max()),
        "dolp_median": round(float(np.median(degrees)), 4) if degrees.size else None,
        "measured_percent": _percent(image.clipped == 0),
        "flagged_percent": {
            str(flag.name).lower(): _percent(image.flags & flag > 0) for flag in Flag
        },
        "assumptions": image.provenance.assumptions,
        "warnings": image.provenance.warnings,
    }


def _weights(path: Path) -> Report:
    weights = read_weights(path)
    return {
        "kind": "weights",
        "sha256": weights.sha256,
        "parameters": sum(tensor.size for tensor in weights.tensors.values()),
        **msgspec.to_builtins(weights.description),
    }
