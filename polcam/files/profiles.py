"""Profiles in YAML: the user's, those that ship, and a session's default."""

from __future__ import annotations

import hashlib
import os
from importlib import resources
from pathlib import Path

import msgspec

from polcam.errors import PolcamError
from polcam.files import scenes
from polcam.files.documents import read_document, write_document
from polcam.files.frames import FRAME_SUFFIXES
from polcam.sensor.layout import COLOURS
from polcam.sensor.profile import NO_PROFILE, Profile
from polcam.sensor.response import rises

PROFILE_SUFFIXES = (".yaml", ".yml")


def _shipped() -> dict[str, Path]:
    folder = Path(str(resources.files("polcam.calib")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def profile_path(source: str | Path, folder: Path = Path()) -> Path | None:
    word = str(source).strip().lower()
    return None if word == NO_PROFILE.name else _shipped().get(word, folder / source)


def read_profile(source: str | Path, folder: Path = Path()) -> Profile:
    """A profile by its name, `none` included, or by its path from `folder`."""
    path = profile_path(source, folder)
    if path is None:
        return NO_PROFILE
    if not os.path.exists(path):
        remedy = f"Give a file from `polcam calibrate`, or one of {', '.join(_shipped())}, none"
        raise PolcamError(path, "is neither a file nor the name of a profile", remedy)
    profile = read_document(path, Profile, "profile")
    _check(path, profile)
    digest = hashlib.sha256(msgspec.json.encode(profile)).hexdigest()[:12]
    return msgspec.structs.replace(profile, name=f"{path.name} ({digest})")


def _check(path: Path, profile: Profile) -> None:
    remedy, black = "Correct it, or calibrate again", profile.black or 0.0
    for colour, curve in zip(
        COLOURS, profile.response.each() if profile.response else (), strict=False
    ):
        if not rises(curve, black):
            raise PolcamError(path, f"its response for {colour} does not rise all the way", remedy)
    if profile.white and min(profile.white.each()) <= black + 0.05:
        raise PolcamError(path, "its white level is not well above its black level", remedy)
    if profile.vignetting and not profile.settings.region:
        raise PolcamError(path, "has vignetting but no region in its settings", remedy)


def check_replaceable(path: Path) -> None:
    """Captures describe themselves in YAML too, and must not be written over."""
    described = path.with_suffix("").suffix.lower() in FRAME_SUFFIXES
    if described or path.name.lower() in (scenes.SCENE_FILE, scenes.SESSION_FILE):
        raise PolcamError(path, "is a name that describes a capture", "Give the profile another")


def write_profile(path: Path, profile: Profile) -> None:
    write_document(path, profile)


def session_profile(session: Path) -> Profile:
    name = scenes.read_session(session).profile
    return read_profile(name, session) if name else NO_PROFILE
