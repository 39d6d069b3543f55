"""`polcam capture`, `polcam cameras` and `polcam reject`."""

from __future__ import annotations

import dataclasses
import signal
import sys
import threading
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import polcam
from polcam.cli import console
from polcam.cli import parameters as p
from polcam.errors import PolcamError
from polcam.options import Backend, Sensor

if TYPE_CHECKING:
    from polcam.camera.guided import Step
    from polcam.camera.recorder import Captured

_EXPOSURES, _RUNS, _CAMERA, _LABELS = "Exposures", "Runs", "Camera", "Labels"
Camera = Annotated[
    Backend, typer.Option(case_sensitive=False, help="The back end. auto is never the mock.")
]


def _time(panel: str, text: str, name: str) -> Any:
    return p.option(panel, text, name, parser=p.duration, metavar="TIME")


def capture(
    session: Annotated[Path, typer.Argument(help="The session's folder; made if need be.")],
    camera: Camera = "auto",
    plan: Annotated[
        Path | None, typer.Option(help="A YAML plan; other options override it.")
    ] = None,
    live: Annotated[bool, typer.Option("--live", help="Open a viewfinder in the browser.")] = False,
    browser: Annotated[
        bool, typer.Option(help="With --live; else it only prints the address.")
    ] = True,
    guided: Annotated[
        bool, typer.Option("--guided", help="Walk through the darks and flats for calibrate.")
    ] = False,
    as_json: p.Json = False,
    exposures: Annotated[
        Any, p.option(_EXPOSURES, "Such as 50us,200us,1ms.", parser=p.durations, metavar="LIST")
    ] = None,
    start: Annotated[
        float | None, _time(_EXPOSURES, "The shortest; 30us by default.", "--start")
    ] = None,
    ratio: Annotated[
        float | None, p.option(_EXPOSURES, "From one to the next; 1.5 by default.")
    ] = None,
    count: Annotated[int | None, p.option(_EXPOSURES, "17 by default.")] = None,
    snapshot: Annotated[bool, p.option(_EXPOSURES, "One frame.", "--snapshot")] = False,
    dark: Annotated[
        bool, p.option(_EXPOSURES, "Dark frames: cap the lens first.", "--dark")
    ] = False,
    meter: Annotated[
        bool | None, p.option(_EXPOSURES, "Pick a snapshot's exposure, or extend a bracket.")
    ] = None,
    meter_limit: Annotated[
        float | None, _time(_EXPOSURES, "The longest to add; 1s by default.", "--meter-limit")
    ] = None,
    retakes: Annotated[
        int | None, p.option(_EXPOSURES, "If pixels contradict exposures; 2 by default.")
    ] = None,
    scenes: Annotated[int | None, p.option(_RUNS, "How many to take.")] = None,
    interval_s: Annotated[
        float | None, _time(_RUNS, "Between scenes, such as 30s.", "--interval")
    ] = None,
    on_key: Annotated[bool | None, p.option(_RUNS, "A scene each time Enter is pressed.")] = None,
    sensor: Annotated[
        Sensor | None, p.option(_CAMERA, "colour by default.", case_sensitive=False)
    ] = None,
    bits: Annotated[int | None, p.option(_CAMERA, "8, or 12 by default.")] = None,
    gain_db: Annotated[float | None, p.option(_CAMERA, "In dB; 0 by default.", "--gain")] = None,
    black_percent: Annotated[
        float | None, p.option(_CAMERA, "In percent; 2 by default.", "--black-level")
    ] = None,
    region: Annotated[
        Any,
        p.option(
            _CAMERA, "In multiples of 4.", parser=p.numbers(int, "0,0,1024,768"), metavar="X,Y,W,H"
        ),
    ] = None,
    serial: Annotated[str | None, p.option(_CAMERA, "Which camera, if there are several.")] = None,
    sequencer: Annotated[
        bool | None, p.option(_CAMERA, "Without it, software triggers are used.")
    ] = None,
    mock_scene: Annotated[Path | None, p.option(_CAMERA, "An EXR for the mock to look at.")] = None,
    mock_faults: Annotated[
        Any, p.option(_CAMERA, "Such as dropped=0.1,stale=0.2.", parser=p.chances, metavar="LIST")
    ] = None,
    mock_flawed: Annotated[
        bool, p.option(_CAMERA, "Give the mock flaws for calibration to find.", "--mock-flawed")
    ] = False,
    lens: Annotated[str | None, p.option(_LABELS, "Carries over to later scenes.")] = None,
    f_number: Annotated[
        float | None, p.option(_LABELS, "Carries over.", parser=p.f_number, metavar="N")
    ] = None,
    filter: Annotated[str | None, p.option(_LABELS, "Carries over.")] = None,
    place: Annotated[str | None, p.option(_LABELS, "Carries over.")] = None,
    notes: Annotated[str | None, p.option(_LABELS, "For this call's scenes.")] = None,
    tags: Annotated[list[str] | None, p.option(_LABELS, "Can be repeated.", "--tag")] = None,
) -> None:
    """Add a 17-exposure bracket, a snapshot or a run of them to a session.

    Example: polcam capture harbour --lens "8 mm" --f-number 16
    """
    chosen = _plan(locals())
    if live and guided:
        raise PolcamError("--live, --guided", "they are two ways to capture", "Choose one")
    if (mock_scene or mock_faults or mock_flawed) and camera != "mock":
        raise PolcamError(
            "--mock-scene, --mock-faults, --mock-flawed",
            "they are for the mock",
            "Add --camera mock",
        )
    source = (
        polcam.Mock(mock_scene, mock_faults or {}, flawed=mock_flawed)
        if camera == "mock"
        else camera
    )
    labels = polcam.Labels(
        lens=lens,
        f_number=f_number,
        filter=filter,
        place=place,
        notes=notes,
        tags=tuple(tags or ()),
    )
    # An unattended run must never stop to ask.
    attended = sys.stdin.isatty() and not as_json and (chosen.on_key or chosen.scene_count() == 1)
    # So that a shutdown, like Ctrl-C, gives the camera its settings back.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        report = partial(_report, as_json=as_json, attended=attended and not live)
        if live:
            polcam.capture_live(session, chosen, source, labels, report, partial(_invite, browser))
        elif guided:
            # The mock sets each step up itself.
            wait = camera != "mock" or attended
            polcam.capture_guided(session, chosen, source, labels, report, partial(_instruct, wait))
            console.note(f"Next: polcam calibrate {session} -o camera.yaml")
        else:
            polcam.capture(session, chosen, source, labels, report, _wait_for_key)
    except KeyboardInterrupt:
        console.note(
            f"Stopped. Finished scenes are whole; `polcam info {session}` shows any that is not."
        )
        raise typer.Exit(0 if live else 130) from None
    finally:
        signal.signal(signal.SIGTERM, before)


def _plan(given: dict[str, Any]) -> polcam.Plan:
    from msgspec.structs import asdict

    if given["snapshot"] and given["dark"]:
        raise PolcamError(
            "--snapshot, --dark",
            "a scene is of one kind",
            "For one dark frame, give --dark --exposures TIME",
        )
    values = asdict(polcam.read_plan(given["plan"]) if given["plan"] else polcam.Plan())
    changes: dict[str, Any] = {name: given[name] for name in values.keys() & given.keys()}
    changes |= {
        "kind": "snapshot" if given["snapshot"] else "dark" if given["dark"] else None,
        "exposures_us": given["exposures"] and tuple(map(_microseconds, given["exposures"])),
        "start_us": _microseconds(given["start"]),
        "meter_limit_us": _microseconds(given["meter_limit"]),
    }
    return polcam.Plan(
        **values | {name: value for name, value in changes.items() if value is not None}
    )


def _microseconds(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds * 1e6, 3)


def _report(captured: Captured, as_json: bool, attended: bool) -> bool:
    """Print a scene's verdict, and return whether the user wants it extended."""
    from polcam.api.info import scene_report

    report = scene_report(captured.folder, captured.scene)
    if as_json:
        console.json_line(report)
    else:
        console.result(f"{captured.folder}: {report['summary']}")
    for warning in filter(None, (*captured.scene.warnings, captured.scene.reason)):
        console.warn(warning)
    if not captured.extension_us:
        return False
    more = ", ".join(f"{us:.0f}" for us in captured.extension_us)
    if not attended:
        console.warn(f"Exposures of {more} us would cover more; --meter adds them.")
        return False
    return _ask(f"Add exposures of {more} us? [y/N] ") in ("y", "yes")


def _invite(browser: bool, address: str) -> None:
    import webbrowser

    console.result(address)
    console.note("The viewfinder is at that address. Ctrl-C ends it.")
    if browser:
        # In a thread, as a text browser would not return.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()


def _instruct(wait: bool, step: Step) -> bool:
    console.note(step.instruction)
    return not wait or _ask("Enter takes it; q and Enter ends. ") not in ("q", None)


def _wait_for_key() -> bool:
    return _ask("Enter takes a scene; q and Enter ends. ") not in ("q", None)


def _ask(question: str) -> str | None:
    """The answer, or None at the end of the input."""
    print(question, end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    return line.strip().lower() if line else None


def cameras(camera: Camera = "auto", as_json: p.Json = False) -> None:
    """List the cameras found, or say what is wrong with the set-up.

    Example: polcam cameras
    """
    found = polcam.cameras(camera)
    if as_json:
        console.report(dataclasses.asdict(found), as_json)
    else:
        for one in found.cameras:
            console.result(
                f"{one.model}, serial {one.serial}, through {one.backend}"
                + (one.problem and f": {one.problem}.")
            )
        for problem in () if found.cameras else ("No camera found.", *found.problems):
            console.note(problem)
    if all(one.problem for one in found.cameras):
        raise typer.Exit(1)


def reject(
    scene: Annotated[Path, typer.Argument(help="A scene's folder.")],
    reason: Annotated[str | None, typer.Option(help="Kept with the scene.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take the mark off again.")] = False,
) -> None:
    """Mark a scene so that batches leave it out. Nothing is deleted.

    Example: polcam reject harbour/scene_0001 --reason "a gull flew by"
    """
    polcam.reject(scene, reason, undo)
    console.result(f"{scene}: {'accepted' if undo else 'rejected'}")
