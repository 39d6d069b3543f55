"""The one way from a frame to a Stokes image."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from polcam.demosaicking.half import demosaic
from polcam.options import Method, Options
from polcam.radiometry.balance import white_balance
from polcam.radiometry.linear import linearize
from polcam.sensor.frame import Frame
from polcam.sensor.images import Mosaic, StokesImage
from polcam.snapshot.dsshdr_mosaic import DsshdrMosaic

METHODS: dict[Method, Callable[[Options], Callable[[Mosaic], Mosaic]]] = {
    "dsshdr-mosaic": DsshdrMosaic,
    "none": lambda options: lambda mosaic: mosaic,
}


class Pipeline:
    """Reconstructs frames with one set of options, loading the method's weights once."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.recover = METHODS[options.method](options)

    def __call__(self, frame: Frame) -> StokesImage:
        mosaic = self.recover(linearize(frame))
        mosaic = replace(mosaic, provenance=mosaic.provenance.adding(method=self.options.method))
        return finish(mosaic, self.options)


def finish(mosaic: Mosaic, options: Options) -> StokesImage:
    """All that follows once there is an HDR mosaic."""
    if options.white_balance:
        mosaic = white_balance(mosaic, options.white_balance)
    if options.exposure_s:
        mosaic = _at_exposure(mosaic, options.exposure_s)
    return demosaic(mosaic)


def _at_exposure(mosaic: Mosaic, seconds: float) -> Mosaic:
    if mosaic.exposure_s is None:
        note, scale = "the frame's exposure is unknown and taken to be the one asked for", 1.0
    else:
        note, scale = (
            f"scaled from an exposure of {mosaic.exposure_s:g} s",
            seconds / mosaic.exposure_s,
        )
    provenance = mosaic.provenance.adding(note)
    return replace(mosaic, exposure_s=seconds, scale=mosaic.scale * scale, provenance=provenance)
