"""Sessions and their numbered scene folders."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from polcam.errors import PolcamError, reading, writing
from polcam.files.atomic import sync_folder
from polcam.files.documents import read_document, write_document
from polcam.sensor.scene import Scene, Session

SCENE_FILE, SESSION_FILE = "scene.yaml", "session.yaml"
_SCENE_NAME = re.compile(r"scene_(\d+)", re.IGNORECASE)


def is_scene(folder: Path) -> bool:
    return os.path.isfile(folder / SCENE_FILE)


def is_session(folder: Path) -> bool:
    return os.path.isfile(folder / SESSION_FILE)


def session_of(source: Path) -> Path | None:
    """The session that holds a scene or one of its frames."""
    source = Path(os.path.abspath(source))
    scene = source if is_scene(source) else source.parent
    return scene.parent if is_scene(scene) and is_session(scene.parent) else None


def read_scene(folder: Path) -> Scene:
    return read_document(folder / SCENE_FILE, Scene, "scene description")


def read_session(folder: Path) -> Session:
    return read_document(folder / SESSION_FILE, Session, "session description")


def write_scene(folder: Path, scene: Scene) -> None:
    """On return the description is on disk, and so was every frame in the folder before it."""
    with writing(folder):
        sync_folder(folder)
        write_document(folder / SCENE_FILE, scene)
        sync_folder(folder)
        sync_folder(folder.parent)


def unwanted(folder: Path, brackets: bool = False) -> str:
    """Why work on a whole session leaves a scene out; empty if it does not."""
    scene = read_scene(folder) if is_scene(folder) else None
    if scene is None or scene.status != "complete":
        return "unfinished"
    if scene.rejected:
        return "rejected"
    if scene.kind == "dark" or scene.flat:
        return "a flat" if scene.flat else "dark frames"
    return "a single frame" if brackets and len(scene.frames) < 2 else ""


def _number(folder: Path) -> int:
    match = _SCENE_NAME.match(folder.name)
    return int(match[1]) if match else 0


def scenes_in(session: Path) -> list[Path]:
    """The scene folders in order. Users rename them, and a killed capture can leave one empty."""
    with reading(session):
        folders = [path for path in session.iterdir() if path.is_dir()]
    return sorted((f for f in folders if _number(f) or is_scene(f)), key=lambda f: (_number(f), f))


def sound_scenes(session: Path) -> list[tuple[Path, Scene]]:
    """Those that are finished and not rejected, in order."""
    found = ((folder, read_scene(folder)) for folder in filter(is_scene, scenes_in(session)))
    return [(f, scene) for f, scene in found if scene.status == "complete" and not scene.rejected]


def new_scene(session: Path, scene: Scene) -> Path:
    folder = session / f"scene_{max(map(_number, scenes_in(session)), default=0) + 1:04d}"
    with writing(folder):
        folder.mkdir()
    write_scene(folder, scene)
    return folder


@contextmanager
def held_session(folder: Path) -> Iterator[None]:
    """Make a session if need be, and keep other captures out. The lock dies with its process."""
    import filelock  # with asyncio, which readers of scenes need not pay for

    lock = filelock.FileLock(folder / ".lock", timeout=0)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout as error:
            cause = "another capture is writing to this session"
            raise PolcamError(folder, cause, "Wait for it, or use another folder") from error
    try:
        if is_session(folder):
            read_session(folder)
        else:
            write_document(folder / SESSION_FILE, Session(version=1))
        yield
    finally:
        lock.release()


def check_space(folder: Path, needed: int) -> None:
    """Refuse unless `needed` bytes are free where `folder` is or will be."""
    existing = next(p for p in (folder.absolute(), *folder.absolute().parents) if os.path.exists(p))
    with writing(folder):
        free = shutil.disk_usage(existing).free
    if free < needed:
        cause = f"the capture needs {needed / 1e6:,.0f} MB, but only {free / 1e6:,.0f} MB are free"
        raise PolcamError(folder, cause, "Free some space, or use another disk")
