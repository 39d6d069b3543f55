"""FSIM and ColorVideoVDP, from the optional `metrics` extra: both libraries need torchvision."""

from __future__ import annotations

import functools
from importlib.util import find_spec
from typing import Any

import numpy as np

from polcam.errors import PolcamError
from polcam.sensor.layout import Array

DISPLAY = "standard_hdr_linear"  # ColorVideoVDP's: 4K, 30 inches, 1500 cd/m^2, in a dim room


@functools.cache
def available() -> bool:
    return all(map(find_spec, ("piq", "pycvvdp")))


@functools.cache
def _libraries() -> tuple[Any, Any, Any]:
    try:
        import piq
        import pycvvdp
        import torch
    except (ImportError, RuntimeError) as error:
        remedy = "Install a torchvision that matches your torch, or uninstall piq and cvvdp"
        raise PolcamError("the metrics extra", f"it does not load ({error})", remedy) from error
    return torch, piq, pycvvdp.cvvdp(DISPLAY, heatmap="raw", quiet=True, device=torch.device("cpu"))


def fsim(found: Array, truth: Array) -> float:
    """Zhang et al. (2011), on (rows, columns, RGB) in [0, 1]."""
    torch, piq, _ = _libraries()
    images = (
        torch.tensor(image, dtype=torch.float32).permute(2, 0, 1)[None] for image in (found, truth)
    )
    return float(piq.fsim(*images, chromatic=False))


def visibility(found: Array, truth: Array) -> tuple[float, Array]:
    """From RGB in cd/m^2: JOD, where 10 is no visible difference, and a map in [0, 1]."""
    jod, details = _libraries()[2].predict(found.astype("f4"), truth.astype("f4"), dim_order="HWC")
    return float(jod), np.asarray(details["heatmap"].float().cpu()).reshape(truth.shape[:2]).clip(
        0, 1
    )
