import csv
import hashlib
import re
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import polcam
from polcam import ExportOptions, PolcamError
from polcam.publishing.splits import split_places

NOTE = "=1+1 <b>sun</b>"


@pytest.fixture
def session(tmp_path):
    for k, place in enumerate(("Pier", "pier ", "wood", "wood", "hill", "hill", "hill")):
        plan = polcam.Plan(region=(1000 + 100 * k, 400, 128, 128), ratio=3, count=6)
        polcam.capture(
            tmp_path / "Day 1", plan, polcam.Mock(seed=k), polcam.Labels(place=place, notes=NOTE)
        )
    polcam.reject(tmp_path / "Day 1" / "scene_0007")
    (tmp_path / "Day 1" / "scene_0008").mkdir()
    return tmp_path / "Day 1"


def contents(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns)
        for path in folder.rglob("*")
        if path.is_file()
    }


def manifest(folder):
    with (folder / "manifest.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_capture_export_fine_tune_and_evaluate_are_one_chain(tmp_path, cli, session):
    before, out = contents(session), tmp_path / "set"
    ran = cli("export", session, "-o", out, "--validation", 0)
    assert (ran.status, contents(session)) == (0, before)
    assert (out / "left_out.csv").read_text().split()[1:] == [
        "day_1_scene_0007,rejected",
        "day_1_scene_0008,unfinished",
    ]
    rows = manifest(out)
    assert sorted(row["split"] for row in rows) == ["test"] * 2 + ["train"] * 4
    assert rows[0]["split"] == rows[1]["split"]
    assert rows[0]["notes"] == f"'{NOTE}"
    assert "&lt;b&gt;sun" in (out / "index.html").read_text(encoding="utf-8")
    assert (
        rows[0]["truth_sha256"]
        == hashlib.sha256((out / rows[0]["folder"] / "truth.exr").read_bytes()).hexdigest()
    )
    assert not any(str(tmp_path).encode() in data for data, _ in contents(out).values())

    code = re.search(r"```python\n(.*)```", (out / "README.md").read_text(encoding="utf-8"), re.S)[
        1
    ]
    code += "print(np.nanmedian((snapshot / truth)[(codes < 65535) & (truth > 0.1)]))"
    read = subprocess.run(
        [sys.executable, "-c", code], cwd=out, capture_output=True, text=True, check=True
    )
    assert float(read.stdout.split()[-1]) == pytest.approx(1, abs=0.005)

    recipe = (
        "crops: [{size: 128, count: 2}]\nsteps: 2\nworkers: 0\nvalidation: {count: 1, size: 128}"
    )
    (tmp_path / "r.yaml").write_text(recipe)
    tuned = tmp_path / "w.safetensors"
    polcam.train(tmp_path / "r.yaml", tuned, None, "cpu", captures=[out], start_from="shipped")
    tested, raw = (polcam.evaluate([source], (), [], [tuned]) for source in (out, session))
    assert [(s.scenes, s.trained_on) for s in tested.summary()] == [(2, 0)] * 2
    assert raw.summary()[1].trained_on == 3
    same = next(row for row in raw.rows if row.scene[-4:] == tested.rows[0].scene[-4:])
    assert tested.rows[0].scores["pu21_psnr"] == pytest.approx(same.scores["pu21_psnr"], abs=0.1)


def test_an_export_resumes_mends_and_follows_its_sessions(tmp_path, session):
    out = tmp_path / "set"

    def interrupt(done, total, news):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        polcam.export([session], out, None, interrupt)
    first, second = out / "scenes" / "day_1_scene_0001", out / "scenes" / "day_1_scene_0002"
    kept = contents(first)
    (second / "truth.exr").write_bytes(b"torn")
    next((session / "scene_0003").glob("*.raw")).write_bytes(b"torn")
    done = polcam.export([session], out)
    assert (len(done.splits), len(done.errors), contents(first)) == (5, 1, kept)
    polcam.read_exr(second / "truth.exr")
    polcam.reject(session / "scene_0001")
    polcam.export([session], out)
    assert (first.exists(), len(manifest(out))) == (False, 4)
    for folder, cause in ((session / "set", "lies in a session"), (tmp_path, "holds other files")):
        with pytest.raises(PolcamError, match=cause):
            polcam.export([session], folder)


def test_angle_images_and_the_thesiss_crops(tmp_path):
    plan = polcam.Plan(region=(0, 1024, 2100, 1024), exposures_us=(200, 2000), bits=8)
    polcam.capture(tmp_path / "s", plan, polcam.Mock(seed=0))
    polcam.export([tmp_path / "s"], tmp_path / "set", ExportOptions(angles=True, crops=True))
    folder = tmp_path / "set" / "scenes" / "s_scene_0001"
    assert len(list((folder / "crops").iterdir())) == 2 * 5
    angles = np.array([cv2.imread(str(folder / f"angle_{a}.png"), -1) for a in (0, 45, 90, 135)])
    assert (
        cv2.imread(str(folder / "crops" / "1_angle_45.png"), -1) == angles[1, :, 512:1024]
    ).all()
    patch = np.s_[460:500, 140:180]
    truth = polcam.read_exr(folder / "crops" / "0_truth.exr").stokes[:, patch[0], patch[1]]
    seen = polcam.stokes_of(angles[:, patch[0], patch[1]] / 65535)
    assert seen.mean((1, 2, 3)) == pytest.approx(truth.mean((1, 2, 3)), abs=0.003)


@given(st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=60), st.integers(0, 99))
def test_a_split_fills_every_side_that_it_can_whatever_the_order(places, seed):
    splits = split_places(places, 0.15, 0.1, seed)
    assert splits == split_places(places[::-1], 0.15, 0.1, seed)
    assert splits.keys() == set(places)
    assert "train" in splits.values()
    assert ("test" in splits.values()) == (len(splits) > 1)
