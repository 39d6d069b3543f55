import json
import os

import cv2
import numpy as np
import pytest
from helpers import eight_bit, flat, lamp, save, small_session

import polcam
from polcam.pipeline import Pipeline


def files(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def frame(path, level=0.2):
    path.parent.mkdir(parents=True, exist_ok=True)
    return save(path, eight_bit(flat([level] * 4)))


@pytest.fixture
def campaign(tmp_path):
    root = tmp_path / "campaign"
    for day in ("monday", "tuesday"):
        small_session(root / "north" / day)
    polcam.reject(small_session(root / "north" / "monday"))
    for us in (100, 200, 400):
        save_at = root / "bench" / "v1.2" / f"f_{us}us.png"
        save_at.parent.mkdir(parents=True, exist_ok=True)
        save(save_at, eight_bit(lamp(peak=2) * us / 400))
    frame(root / "lapse" / "0.png")
    frame(root / "lapse" / "1.png")
    frame(root / ".trash" / "old.png")
    frame(root / "map.png")
    return root


SCENES = ["north/monday/scene_0001", "north/tuesday/scene_0001"]
FRAMES = [*(f"bench/v1.2/f_{us}us" for us in (100, 200, 400)), "lapse/0", "lapse/1", "map", *SCENES]


@pytest.mark.parametrize(
    ("command", "ending", "stems", "left_out"),
    [
        ("reconstruct", ".exr", FRAMES, 1),
        ("preview", ".png", FRAMES, 1),
        ("merge", ".exr", ["bench/v1.2", *SCENES], 2),
    ],
)
def test_a_tree_is_mirrored(cli, campaign, command, ending, stems, left_out):
    out = campaign / "results"  # inside the tree, where a second run must not find it
    for status in ("written", "up_to_date"):
        ran = cli(command, campaign, "-o", out, "--json")
        report = json.loads(ran.out)
        assert (ran.status, report[status], report["left_out"]) == (0, len(stems), left_out)
        assert files(out) == [stem + ending for stem in stems]


def test_sessions_with_the_same_scene_names_get_a_folder_each(campaign, tmp_path):
    polcam.merge_many(sorted((campaign / "north").iterdir()), tmp_path / "both")
    assert files(tmp_path / "both") == ["monday/scene_0001.exr", "tuesday/scene_0001.exr"]
    polcam.merge_many([campaign / "north" / "monday"], tmp_path / "one")
    assert files(tmp_path / "one") == ["scene_0001.exr"]


def test_a_link_that_leads_in_a_circle_is_followed_once(tmp_path):
    frame(tmp_path / "in" / "real" / "a.png")
    os.symlink(tmp_path / "in", tmp_path / "in" / "real" / "up")
    os.symlink(tmp_path / "in" / "real", tmp_path / "in" / "alias")
    polcam.reconstruct_many([tmp_path / "in"], tmp_path / "out")
    assert files(tmp_path / "out") == ["real/a.exr"]


def test_previews_beside_their_sources_are_never_taken_for_frames(tmp_path):
    np.save(tmp_path / "a.npy", flat([0.2] * 4))
    polcam.reconstruct_many([tmp_path], tmp_path)
    for _ in range(2):
        (drawn,) = polcam.preview_many([tmp_path], tmp_path)
        assert (drawn.source.name, drawn.error) == ("a.exr", None)
    assert [o.source.name for o in polcam.reconstruct_many([tmp_path], tmp_path)] == ["a.npy"]


def test_a_preview_never_replaces_a_frame(tmp_path):
    kept = frame(tmp_path / "a.png").read_bytes()
    polcam.reconstruct_many([tmp_path], tmp_path)
    (outcome,) = polcam.preview_many([tmp_path], tmp_path)
    assert "is no preview" in str(outcome.error)
    assert (tmp_path / "a.png").read_bytes() == kept


def test_a_library_failure_on_one_file_spares_the_rest(cli, tmp_path, monkeypatch):
    real = Pipeline.of_file

    def failing(self, path):
        if path.stem == "b":
            raise cv2.error("planted")
        return real(self, path)

    monkeypatch.setattr(Pipeline, "of_file", failing)
    for name in "abc":
        frame(tmp_path / "in" / f"{name}.png")
    ran = cli("reconstruct", tmp_path / "in", "-o", tmp_path / "out")
    assert (ran.status, files(tmp_path / "out")) == (1, ["a.exr", "c.exr"])
    assert "b.png: could not be processed" in ran.err
    assert "2 written, 1 failed" in ran.err


@pytest.mark.parametrize("name", ["f_100us.png.yaml", "f_1,800us.png"])
def test_an_unclear_exposure_fails_only_its_own_bracket(campaign, tmp_path, name):
    (campaign / "bench" / "v1.2" / name).write_text("{")
    outcomes = polcam.merge_many([campaign], tmp_path / "out")
    assert [o.source.name for o in outcomes if o.error] == ["v1.2"]
    assert files(tmp_path / "out") == [f"{stem}.exr" for stem in SCENES]
