"""The one way from a frame or a bracket to a Stokes image."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from polcam.demosaicking.image import Demosaicker
from polcam.errors import PolcamError
from polcam.files.frames import read_frame
from polcam.files.profiles import profile_path, read_profile, session_profile
from polcam.files.rasters import read_photograph
from polcam.files.scenes import session_of
from polcam.options import Method, Options
from polcam.radiometry.balance import white_balance
from polcam.radiometry.colour_matrix import in_srgb, noted
from polcam.radiometry.linear import linearize
from polcam.radiometry.optics import correct_optics
from polcam.sensor.frame import Frame
from polcam.sensor.images import Mosaic, StokesImage
from polcam.sensor.profile import NO_PROFILE, Profile
from polcam.snapshot import phdr
from polcam.snapshot.dsmhdr import Dsmhdr
from polcam.snapshot.dsshdr import Dsshdr
from polcam.snapshot.dsshdr_mosaic import DsshdrMosaic
from polcam.snapshot.hdrcnn import Hdrcnn

METHODS: dict[Method, Callable[[Options], Callable[[Mosaic], Mosaic]]] = {
    "dsshdr-mosaic": DsshdrMosaic,
    "dsshdr": Dsshdr,
    "dsmhdr": Dsmhdr,
    "hdrcnn": Hdrcnn,
    "phdr": lambda options: phdr.recover,
    "none": lambda options: lambda mosaic: mosaic,
}


def profiles(options: Options) -> Callable[[Path | None], Profile]:
    """What gives the profile for an input: the one asked for, read now, else its session's."""
    if options.calib is not None:
        profile = read_profile(options.calib)
        return lambda source: profile
    of_session = functools.cache(session_profile)

    def profile_for(source: Path | None) -> Profile:
        session = source and session_of(source)
        return of_session(session) if session else NO_PROFILE

    return profile_for


def anchored(options: Options) -> Options:
    """The options with no path that depends on the working folder."""
    paths = {
        name: getattr(options, name) for name in ("weights", "demosaic_weights", "save_bracket")
    }
    if options.calib is not None and profile_path(options.calib) == Path(options.calib):
        paths["calib"] = options.calib
    absolute: dict[str, Any] = {name: Path(path).absolute() for name, path in paths.items() if path}
    return replace(options, **absolute)


class Pipeline:
    """Reconstructs frames with one set of options, loading the profile and the weights once."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.profile_for = profiles(options)
        self.recover = METHODS[options.method](options)
        self.demosaic = Demosaicker(options)

    def of_file(self, path: Path) -> StokesImage:
        """A frame or a captured scene; for HDRCNN, an ordinary photograph too."""
        if isinstance(self.recover, Hdrcnn) and (picture := read_photograph(path)) is not None:
            if self.options.calib or self.options.white_balance or self.options.exposure_s:
                cause = "is a photograph, which takes no --calib, --white-balance or --exposure"
                raise PolcamError(path, cause, "Leave them out")
            return self.recover.photograph(picture, path.name)
        return self(read_frame(path, self.options), path)

    def __call__(self, frame: Frame, source: Path | None = None) -> StokesImage:
        profile = self.profile_for(source)
        return finish(self.recovered(frame, profile), profile, self.options, self.demosaic)

    def recovered(self, frame: Frame, profile: Profile) -> Mosaic:
        mosaic = self.recover(linearize(frame, profile, self.options))
        return replace(mosaic, provenance=mosaic.provenance.adding(method=self.options.method))


def finish(
    mosaic: Mosaic, profile: Profile, options: Options, demosaic: Demosaicker | None = None
) -> StokesImage:
    """All that follows once there is an HDR mosaic."""
    mosaic = correct_optics(mosaic, profile)
    srgb, matrix = options.color == "srgb", profile.colour_matrix
    if srgb and not (matrix and profile.white_balance):
        cause = f"the profile ({profile.name}) has no colour matrix"
        raise PolcamError("--color srgb", cause, "Give --calib a profile made with --chart")
    gains = (
        profile.white_balance
        if srgb or options.white_balance == "profile"
        else options.white_balance
    )
    if gains:
        mosaic = white_balance(mosaic, gains)
    elif options.white_balance:
        remedy = "Give --calib a profile made with --grey, or give the gains as R,G,B"
        raise PolcamError("--white-balance", f"the profile ({profile.name}) has none", remedy)
    if options.exposure_s:
        mosaic = _at_exposure(mosaic, options.exposure_s)
    image = (demosaic or Demosaicker(options))(mosaic)
    if not (matrix and profile.white_balance):
        return image
    if srgb:
        return in_srgb(image, np.array(matrix))
    return noted(image, np.array(matrix) * profile.white_balance / (gains or 1))


def _at_exposure(mosaic: Mosaic, seconds: float) -> Mosaic:
    if mosaic.exposure_s is None:
        note, scale = "the frame's exposure is unknown and taken to be the one asked for", 1.0
    else:
        note = f"scaled from an exposure of {mosaic.exposure_s:g} s"
        scale = seconds / mosaic.exposure_s
    provenance = mosaic.provenance.adding(note)
    return replace(mosaic, exposure_s=seconds, scale=mosaic.scale * scale, provenance=provenance)
