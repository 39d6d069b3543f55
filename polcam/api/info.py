"""What a file holds."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from polcam.api.profile_report import profile_report
from polcam.camera.verdict import summary
from polcam.errors import PolcamError
from polcam.files import scenes
from polcam.files.exr import read_exr
from polcam.files.frames import files_in, read_frame, verify_frame
from polcam.files.profiles import PROFILE_SUFFIXES, read_profile
from polcam.files.weights import read_weights
from polcam.options import DEFAULTS, FrameOptions, Options
from polcam.polarimetry.stokes import dolp
from polcam.radiometry.linear import linearize, stated_response
from polcam.sensor.images import Flag
from polcam.sensor.layout import Array, weave
from polcam.sensor.profile import NO_PROFILE
from polcam.sensor.scene import Scene
from polcam.threads import threaded

Report = dict[str, Any]


def info(path: str | Path, options: Options = DEFAULTS) -> Report:
    """Describe a frame, bracket, session, profile, EXR or weights in values that JSON can hold.

    Everything is read and checked. A damaged file raises `PolcamError`; what is wrong within a
    scene or a session is listed under `problems`.
    """
    path = Path(path)
    if scenes.is_session(path):
        return _session(path)
    if scenes.is_scene(path):
        return _scene(path)
    if os.path.isdir(path):
        return _bracket(path, options)
    if path.suffix.lower() in PROFILE_SUFFIXES:
        return profile_report(read_profile(path))
    if path.suffix.lower() == ".exr":
        return _exr(path)
    if path.suffix.lower() == ".safetensors":
        return _weights(path)
    return _frame(path, options)


def scene_report(folder: Path, scene: Scene) -> Report:
    """A scene's description with a one-line summary. No frame is read."""
    about = msgspec.to_builtins(scene) | {"kind": "scene", "capture": scene.kind}
    return {"name": folder.name, "summary": summary(scene)} | about


def _scene(folder: Path) -> Report:
    try:
        scene = scenes.read_scene(folder)
    except PolcamError as error:
        return {
            "kind": "scene",
            "name": folder.name,
            "summary": "DAMAGED",
            "problems": [str(error)],
        }
    report, problems = scene_report(folder, scene), []
    for name in scene.frames:
        try:
            verify_frame(folder / name)
        except PolcamError as error:
            problems.append(str(error))
    if problems:
        report["summary"] = f"DAMAGED; {report['summary']}"
    if scene.status != "complete" and not scene.rejected:
        count = len(files_in(folder))
        problems.append(f"{folder}: is unfinished, with {count} frames. Retake it, and reject it.")
    return report | {"problems": problems}


def _session(folder: Path) -> Report:
    session = scenes.read_session(folder)
    reports = threaded(_scene, scenes.scenes_in(folder))
    problems = [problem for report in reports for problem in report["problems"]]
    return {"kind": "session", "profile": session.profile, "scenes": reports, "problems": problems}


def _bracket(folder: Path, options: Options) -> Report:
    """A folder of frames that capture did not write."""
    from polcam.calibration.review import review
    from polcam.calibration.survey import survey

    surveyed = survey(folder, options)
    stated = stated_response(surveyed.first, NO_PROFILE, options)
    found = review(
        [surveyed], stated, NO_PROFILE, options.black is not None, lambda f: f.with_any_curves()
    )
    times = surveyed.reported_us
    return {
        "kind": "bracket",
        "size": surveyed.first.codes.shape[::-1],
        "white": surveyed.first.white,
        "exposures_us": times.tolist(),
        "stops": round(float(np.log2(times[-1] / times[0])), 2),
        "merge_would_say": found.findings(stated, NO_PROFILE)
        + found.brackets[0].findings("the pixels were believed"),
    }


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
        **{k: v.splitlines() if k == "frames" else v for k, v in image.provenance.facts.items()},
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
