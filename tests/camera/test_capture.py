import errno
import gc
import io
import json
import os
import shutil
import subprocess
import sys
import time
import tracemalloc
from collections import namedtuple

import numpy as np
import pytest
from helpers import centre, flat, measured

import polcam
from polcam import Mock, Plan, PolcamError
from polcam.camera import mock
from polcam.files.frames import read_metadata
from polcam.files.scenes import held_session, read_scene
from polcam.simulation.stage import PATCH_SIDE, PATCHES

PATCH_ROW = (0, 2048 - PATCH_SIDE, len(PATCHES) * PATCH_SIDE, PATCH_SIDE)
SMALL = (240, 1984, 32, 32)  # across two patches
REGION = ("--camera", "mock", "--region", "240,1984,32,32")


def level_per_us(path):
    metadata = read_metadata(path)
    return (
        np.fromfile(path, "<u2").reshape(32, 32)[:, 20:].mean() - metadata.black
    ) / metadata.exposure_us


def test_a_captured_frame_gives_the_known_radiance_and_angle(cli, tmp_path):
    region = ",".join(map(str, PATCH_ROW))
    assert (
        cli("capture", tmp_path / "s", "--camera", "mock", "--region", region, "--gain", "3").status
        == 0
    )
    (frame,) = (tmp_path / "s").glob("*/frame_08_*.raw")
    assert cli("reconstruct", frame, "-o", tmp_path / "a.exr").status == 0
    image = polcam.read_exr(tmp_path / "a.exr")
    for k, (s0, degree, angle) in enumerate(PATCHES):
        stokes = image.stokes[:, 8:-8, 64 * k + 8 : 64 * k + 56].mean((1, 2, 3), dtype=float)
        assert stokes[0] * 1e-3 / image.exposure_s == pytest.approx(s0, rel=0.005)
        assert polcam.dolp(stokes) == pytest.approx(degree, abs=0.015)
        assert not degree or np.degrees(polcam.aolp(stokes)) == pytest.approx(angle, abs=0.3)
    assert image.provenance.facts["simulated"] == "yes"


def test_the_mock_looks_at_a_users_exr(tmp_path):
    polcam.reconstruct(
        flat((0.4, 0.45, 0.1, 0.05)), tmp_path / "a.exr", polcam.Options(exposure_s=700e-6)
    )
    plan = Plan(region=SMALL, kind="snapshot", exposures_us=(700,))
    (folder,) = polcam.capture(tmp_path, plan, Mock(tmp_path / "a.exr", seed=0))
    assert centre(measured(folder))[:, 1] == pytest.approx([0.5, 0.3, 0.4], abs=0.02)


def test_labels_carry_over_and_reach_the_exr(cli, tmp_path):
    labels = [
        "--lens",
        "8 mm [b]",
        "--f-number",
        "f/16",
        "--place",
        "no",
        "--notes",
        "a: b",
        "--tag",
        "sun",
    ]
    cli("capture", tmp_path, *REGION, "--snapshot", *labels)
    cli("capture", tmp_path, *REGION, "--snapshot", "--place", "Oslo")
    assert read_scene(tmp_path / "scene_0002").labels == polcam.Labels(
        lens="8 mm [b]", f_number=16, place="Oslo"
    )
    facts = measured(tmp_path / "scene_0001").provenance.facts
    assert (facts["lens"], facts["place"], facts["notes"], facts["tags"]) == (
        "8 mm [b]",
        "no",
        "a: b",
        "sun",
    )


def test_batches_leave_out_rejected_unfinished_and_dark_scenes(cli, tmp_path):
    session = tmp_path / "s"
    cli("capture", session, *REGION, "--scenes", "2")
    cli("capture", session, *REGION, "--dark")
    cli("capture", session, *REGION, "--mock-faults", "unplugged=1")
    files = set(session.rglob("*"))
    assert cli("reject", session / "scene_0001", "--reason", "bumped").status == 0
    assert set(session.rglob("*")) == files
    ran = cli("reconstruct", session, "-o", tmp_path / "out")
    assert ran.status == 0
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["scene_0002.exr"]
    assert all(word in ran.err for word in ("rejected", "dark", "unfinished"))
    assert "unfinished" in cli("reconstruct", session / "scene_0004", "-o", tmp_path / "a.exr").err
    cli("reject", session / "scene_0001", "--undo")
    assert not read_scene(session / "scene_0001").rejected


def test_a_scene_is_reconstructed_from_its_best_frame_or_the_one_asked_for(tmp_path):
    (folder,) = polcam.capture(tmp_path, Plan(region=SMALL), Mock(seed=0))
    assert polcam.reconstruct(folder).exposure_s == pytest.approx(1155e-6)
    assert measured(folder, frame=0).exposure_s == pytest.approx(28e-6)
    with pytest.raises(PolcamError, match="0 to 16"):
        measured(folder, frame=17)


def test_info_finds_damage(cli, tmp_path):
    folders = polcam.capture(tmp_path, Plan(region=SMALL, count=3, scenes=4), "mock")
    assert cli("info", tmp_path).status == 0
    next(folders[0].glob("*.raw")).write_bytes(bytes(2048))
    next(folders[1].glob("*.raw")).unlink()
    next(folders[2].glob("*.raw.yaml")).unlink()
    ran = cli("info", tmp_path, "--json")
    assert ran.status == 1
    assert [len(scene["problems"]) for scene in json.loads(ran.out)["scenes"]] == [1, 1, 1, 0]


def test_metering_a_snapshot(tmp_path):
    (folder,) = polcam.capture(
        tmp_path, Plan(region=(400, 1984, 32, 32), kind="snapshot", meter=True), Mock(seed=0)
    )
    assert len(list(folder.glob("*.raw"))) == 1
    assert polcam.angles_of(measured(folder).stokes).max() == pytest.approx(0.85, abs=0.05)


def test_metering_extends_a_bracket_at_both_ends(tmp_path):
    short = {"region": PATCH_ROW, "exposures_us": (2000,), "bits": 8}
    seen = []
    polcam.capture(tmp_path, Plan(**short), Mock(seed=0), on_scene=seen.append)
    assert seen[0].scene.verdict.clipped_percent > 20
    assert seen[0].extension_us == (593, 889, 1333)
    (folder,) = polcam.capture(
        tmp_path, Plan(**short | {"exposures_us": (30, 45)}, meter=True), Mock(seed=0)
    )
    verdict = read_scene(folder).verdict
    assert (verdict.clipped_percent, verdict.dark_percent, verdict.suspect) == (0, 0, ())
    assert 4 < len(read_scene(folder).frames) < 17


def test_a_short_bracket_is_extended_if_the_user_agrees(cli, tmp_path, monkeypatch):
    keys = io.StringIO("\ny\nn\n\nn\nq\n")
    keys.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", keys)
    ran = cli(
        "capture",
        tmp_path,
        *REGION,
        "--exposures",
        "25us,30 us",
        "--on-key",
        "--region",
        "400,1984,32,32",
    )
    assert "dark in the longest" in ran.out
    assert [len(read_scene(folder).frames) for folder in sorted(tmp_path.glob("scene_*"))] == [5, 2]


def test_an_interval_run_keeps_time(tmp_path):
    start = time.monotonic()
    assert (
        len(
            polcam.capture(
                tmp_path, Plan(region=SMALL, kind="snapshot", scenes=3, interval_s=0.1), "mock"
            )
        )
        == 3
    )
    assert time.monotonic() - start >= 0.2


def test_a_plan_file_is_overridden_by_options(cli, tmp_path):
    (tmp_path / "p.yaml").write_text("start_us: 7e1\nratio: 2\ncount: 9\nbits: 8\n")
    ran = cli("capture", tmp_path, *REGION, "--plan", tmp_path / "p.yaml", "--count", "3", "--json")
    assert json.loads(ran.out)["frames"] == [
        "frame_00_70us.raw",
        "frame_01_140us.raw",
        "frame_02_280us.raw",
    ]


@pytest.mark.parametrize(
    ("options", "limit"),
    [
        ("--exposures 40s", "30,000,000"),
        ("--count 60", "30,000,000"),
        ("--count 0", "1 to 200"),
        ("--bits 10", "8 or 12"),
        ("--gain 60", "0 to 48"),
        ("--region 2,0,64,64", "multiples of 4"),
        ("--region 2400,0,64,64", "2448x2048"),
        ("--interval 10ms", "interval"),
        ("--snapshot --count 3", "both"),
        ("--f-number 0", "f_number"),
        ("--scenes 100000000", "free"),
    ],
)
def test_an_impossible_plan_never_reaches_the_camera(cli, plug_in, tmp_path, options, limit):
    hardware = plug_in()
    hardware.plugged = False  # so that any try to open it would give another message
    ran = cli("capture", tmp_path / "s", *options.split())
    assert ran.status == 1
    assert limit in ran.err
    assert not (tmp_path / "s").exists()


def test_wrong_pixels_are_retaken_and_nothing_is_deleted(tmp_path):
    (folder,) = polcam.capture(
        tmp_path, Plan(region=SMALL), Mock(faults={"mislabelled": 1}, seed=0)
    )
    scene = read_scene(folder)
    assert not scene.verdict.suspect
    levels = [level_per_us(folder / name) for name in scene.frames[4:13]]
    assert levels == pytest.approx([levels[-1]] * 9, rel=0.02)
    assert len(list(folder.glob("*.raw"))) == len(list(folder.glob("spare_1/*.raw"))) == 17


@pytest.mark.parametrize(
    ("fault", "finding", "spares"), [("flicker", "LIGHT CHANGED", 2), ("movement", "% moved", 0)]
)
def test_a_restless_scene_is_kept_and_flagged(tmp_path, fault, finding, spares):
    (folder,) = polcam.capture(
        tmp_path, Plan(region=PATCH_ROW, bits=8), Mock(faults={fault: 0.4}, seed=0)
    )
    assert finding in polcam.info(folder)["summary"]
    assert len(list(folder.glob("spare_*"))) == spares


def test_a_second_capture_into_one_session_is_refused(cli, tmp_path):
    with held_session(tmp_path):
        assert "another capture" in cli("capture", tmp_path, *REGION).err
    assert cli("capture", tmp_path, *REGION).status == 0


def test_a_disk_that_fills_leaves_an_unfinished_scene(tmp_path, monkeypatch):
    plan, replace = Plan(region=SMALL), os.replace
    polcam.capture(tmp_path, plan, "mock")

    def full(source, target):
        if "frame_09" in target.name:
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(PolcamError, match="No space left"):
        patch.setattr(os, "replace", full)
        polcam.capture(tmp_path, plan, "mock")
    with monkeypatch.context() as patch, pytest.raises(PolcamError, match="only 1 MB are free"):
        patch.setattr(shutil, "disk_usage", lambda path: namedtuple("Usage", "free")(1e6))
        polcam.capture(tmp_path, plan, "mock")
    polcam.capture(tmp_path, plan, "mock")
    assert [s["status"] for s in polcam.info(tmp_path)["scenes"]] == [
        "complete",
        "unfinished",
        "complete",
    ]
    assert len(list(tmp_path.glob("scene_0002/*.raw"))) >= 9
    assert not list(tmp_path.rglob("*.part"))


def test_a_scene_is_synced_before_it_is_reported(tmp_path, monkeypatch):
    synced, fsync = set(), os.fsync
    monkeypatch.setattr(
        os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino) or fsync(descriptor)
    )
    unsynced = []

    def on_scene(captured):
        folders = [captured.folder, tmp_path] * (os.name == "posix")
        unsynced.append(
            [p for p in (*captured.folder.iterdir(), *folders) if p.stat().st_ino not in synced]
        )

    polcam.capture(tmp_path, Plan(region=SMALL), "mock", on_scene=on_scene)
    assert unsynced == [[]]


def test_a_killed_capture_spoils_only_the_scene_in_hand(tmp_path):
    arguments = [
        "--camera",
        "mock",
        "--region",
        "0,0,512,512",
        "--count",
        "60",
        "--ratio",
        "1.1",
        "--scenes",
        "50",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "polcam", "capture", tmp_path, *arguments]
    ) as process:
        while not any(tmp_path.glob("scene_0002/*.raw")) and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    polcam.capture(tmp_path, Plan(region=SMALL), "mock")
    *whole, killed, last = polcam.info(tmp_path)["scenes"]
    assert all(scene["status"] == "complete" and not scene["problems"] for scene in (*whole, last))
    assert killed.get("status") != "complete" or not killed["problems"]
    assert all(measured(path).stokes.any() for path in tmp_path.glob("scene_0002/*.raw"))


def test_soak(tmp_path, monkeypatch):
    """200 scenes with random faults; each frame is judged by the exposure that it really had."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    exposed, expose = {}, mock.MockCamera._expose

    def spy(camera, exposure_us, faults):
        exposed[camera._frames] = exposure_us
        return expose(camera, exposure_us, faults)

    monkeypatch.setattr(mock.MockCamera, "_expose", spy)
    faults = dict.fromkeys(["incomplete", "dropped", "timeout", "stale", "mislabelled"], 0.04) | {
        "unplugged": 0.004
    }
    counts, memory = {"whole": 0, "flagged": 0, "broken": 0}, []

    def check(captured):
        described = [read_metadata(captured.folder / name) for name in captured.scene.frames]
        assert [m.requested_us for m in described] == [200, 400, 800, 1600]
        right = all(exposed[m.frame_id] == m.exposure_us for m in described)
        assert right or captured.scene.verdict.suspect
        counts["whole" if right else "flagged"] += 1
        exposed.clear()
        if (counts["whole"] + counts["flagged"]) % 50 == 0:
            gc.collect()
            memory.append(tracemalloc.get_traced_memory()[0])

    tracemalloc.start()
    try:
        while left := 200 - counts["whole"] - counts["flagged"]:
            plan = Plan(region=SMALL, start_us=200, ratio=2, count=4, scenes=left)
            try:
                polcam.capture(
                    tmp_path, plan, Mock(faults=faults, seed=counts["broken"]), on_scene=check
                )
            except PolcamError:
                counts["broken"] += 1
    finally:
        tracemalloc.stop()
    assert counts["broken"] > 0
    assert counts["flagged"] <= 2
    assert memory[-1] - memory[0] < 1e6
    scenes = polcam.info(tmp_path)["scenes"]
    assert len(scenes) == 200 + counts["broken"]
    assert not any(scene["problems"] for scene in scenes if scene["status"] == "complete")
