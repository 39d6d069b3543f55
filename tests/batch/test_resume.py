import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from helpers import eight_bit, lamp, save, small_session

import polcam
from polcam.batch import fingerprints
from polcam.files.atomic import replacing
from polcam.files.weights import read_weights, shipped_weights, write_weights


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("in")
    for name in "ab":
        np.save(f"in/{name}.npy", eight_bit(lamp((64, 64))))
    (tmp_path / "camera.yaml").write_text("version: 1\nblack: 0.01\n")
    shutil.copy(shipped_weights("dsshdr-mosaic"), "w.safetensors")
    return tmp_path


OPTIONS = polcam.Options(calib="camera.yaml", weights="w.safetensors", preview=True)


def made(options=OPTIONS, **settings):
    outcomes = polcam.reconstruct_many(["in"], "out", options, **settings)
    assert not any(outcome.error for outcome in outcomes)
    return "".join(outcome.source.stem for outcome in outcomes if not outcome.reused)


def edit_keeping_the_time(folder):
    before = os.stat("in/a.npy")
    np.save("in/a.npy", eight_bit(lamp((64, 64), peak=1)))
    os.utime("in/a.npy", ns=(before.st_atime_ns, before.st_mtime_ns))


def retrain(folder):
    weights = read_weights(folder / "w.safetensors")
    description = msgspec.structs.replace(weights.description, held_out=())
    write_weights(folder / "w.safetensors", description, weights.graph, weights.tensors)


@pytest.mark.parametrize(
    ("change", "again"),
    [
        (lambda folder: os.utime("in/a.npy", (0, 0)), ""),
        (edit_keeping_the_time, "a"),
        (lambda folder: (folder / "in/b.npy.yaml").write_text("version: 1\ngain_db: 6"), "b"),
        (lambda folder: (folder / "camera.yaml").write_text("version: 1\nblack: 0.02"), "ab"),
        (retrain, "ab"),
        (lambda folder: os.truncate("out/a.exr", os.path.getsize("out/a.exr") - 9), "a"),
        (lambda folder: os.remove("out/b.exr"), "b"),
        (lambda folder: os.truncate("out/b.preview.jpg", 700), "b"),
        (lambda folder: shutil.copy("out/a.exr", "out/b.exr"), "b"),
    ],
)
def test_only_what_changed_is_made_again(folder, change, again):
    assert made() == "ab"
    change(folder)
    assert made() == again


def test_options_the_version_and_redo_make_all_again(folder, monkeypatch):
    made()
    assert made(redo=True) == "ab"
    assert made(replace(OPTIONS, float32=True)) == made() == "ab"
    monkeypatch.setattr(fingerprints, "VERSION", "99")
    assert made() == "ab"


def test_a_kept_result_repeats_its_warnings(folder):
    np.save("in/a.npy", np.minimum(eight_bit(lamp()), 200))
    first, second = (polcam.reconstruct_many(["in"], "out")[0] for _ in range(2))
    assert second.reused
    assert second.warnings == first.warnings != ()


def test_a_merge_follows_its_scene_and_its_sessions_profile(folder):
    scene = small_session(folder / "day")
    reused = [polcam.merge_many(["day"], "out")[0].reused for _ in range(2)]
    (folder / "day/session.yaml").write_text("version: 1\nprofile: linear\n")
    reused += [polcam.merge_many(["day"], "out")[0].reused for _ in range(2)]
    assert reused == [False, True, False, True]
    next(scene.glob("*.raw")).write_bytes(b"damaged")
    assert polcam.merge_many(["day"], "out")[0].error


def test_a_preview_follows_its_view(folder):
    views = ("dolp", "dolp", "aolp")
    reused = [polcam.preview_many(["in"], "out", view)[0].reused for view in views]
    assert reused == [False, True, False]


def test_a_killed_run_resumes_and_leaves_nothing_half_written(folder):
    for number in range(40):
        save(folder / "in" / f"{number}.png", eight_bit(lamp((256, 256), 3 + number)))
    command = [sys.executable, "-m", "polcam", "reconstruct", "in", "-o", "out"]
    with subprocess.Popen(command) as process:
        while len([*folder.glob("out/*.exr")]) < 3 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    finished = {path.name: path.stat().st_mtime_ns for path in folder.glob("out/*.exr")}
    ours, anothers = (replacing(folder / "out" / name) for name in ("b.exr", "other.exr"))
    ours.__enter__()
    anothers.__enter__()
    outcomes = polcam.reconstruct_many(["in"], "out")
    assert {o.output.name: o.output.stat().st_mtime_ns for o in outcomes if o.reused} == finished
    assert len([*folder.glob("out/*.exr")]) == 42 > len(finished)
    assert len([*folder.glob("out/.*")]) == 1
