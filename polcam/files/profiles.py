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


def read_profile(source: str | Path, folder: Path = Path()) -> Profile:
    """A profile by its name, `none` included, or by its path from `folder`."""
    shipped = {
        path.stem: path for path in Path(str(resources.files("polcam.calib"))).glob("*.yaml")
    }
    word = str(source).strip().lower()
    if word == NO_PROFILE.name:
        return NO_PROFILE
    path = shipped.get(word, folder / source)
    if not os.path.exists(path):
        remedy = (
            f"Give a file from `polcam calibrate`, or one of {', '.join(sorted(shipped))}, none"
        )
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


def session_profile(source: Path) -> Profile:
    """The default of the session that holds a scene or a frame, if there is one."""
    source = Path(os.path.abspath(source))
    scene = source if scenes.is_scene(source) else source.parent
    if not (scenes.is_scene(scene) and scenes.is_session(scene.parent)):
        return NO_PROFILE
    name = scenes.read_session(scene.parent).profile
    return read_profile(name, scene.parent) if name else NO_PROFILE
