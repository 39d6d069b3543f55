import json
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from helpers import CELL_A, centre, eight_bit, flat, lamp, save

import polcam


@pytest.fixture
def frame(tmp_path):
    return save(tmp_path / "día 1 [red]_500us.png", eight_bit(lamp()))


def test_the_command_and_the_function_agree(cli, frame, tmp_path):
    ran = cli("reconstruct", frame, "-o", tmp_path / "out.exr", "--float32")
    assert (ran.status, ran.out.strip()) == (0, str(tmp_path / "out.exr"))
    image = polcam.read_exr(tmp_path / "out.exr")
    assert np.allclose(image.stokes, polcam.reconstruct(frame).stokes, atol=1e-4)
    assert image.stokes[0].max() > 3
    assert image.exposure_s == pytest.approx(500e-6)
    assert image.provenance.facts["method"] == "dsshdr-mosaic"
    assert str(tmp_path) not in str(image.provenance)


def test_frame_options_reach_the_reader(cli, tmp_path):
    codes = (flat(CELL_A, (1, 0.5, 0.25), (32, 32)) + 100).astype("<u2")
    codes[:, ::-1][2:18, 2:26].tofile(tmp_path / "a.raw")
    options = "--size 24X16 --offset 2,2 --flip X --black 100 --white 1100"
    options += " --with DoLP,aolp --exposure 2MS"
    assert (
        cli("reconstruct", tmp_path / "a.raw", "-o", tmp_path / "a.exr", *options.split()).status
        == 0
    )
    image = polcam.read_exr(tmp_path / "a.exr")
    assert centre(image) == pytest.approx(np.outer([1, 0.6, 0.8], [1, 0.5, 0.25]), abs=1e-3)
    assert image.exposure_s == pytest.approx(0.002)


def test_a_folder_goes_on_past_a_bad_file_and_skips_strays(cli, frame, tmp_path):
    (tmp_path / "bad.raw").write_bytes(b"123")
    for stray in ("._a.png", "Thumbs.db"):
        (tmp_path / stray).write_bytes(b"123")
    ran = cli("reconstruct", tmp_path, "-o", tmp_path / "out")
    assert ran.status == 1
    assert ran.err.count("Error") == 1
    assert "bad.raw" in ran.err
    assert "[red]" in ran.out
    assert [path.name for path in (tmp_path / "out").iterdir()] == [frame.stem + ".exr"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("reconstruct missing.raw -o out.exr", "missing.raw: cannot be read"),
        ("reconstruct a.png A.tif -o out", "same stem"),
        ("reconstruct a.png -o a.png", "both an input and an output"),
        ("reconstruct a.png -o link.exr", "both an input and an output"),
        ("reconstruct a.png -o out.png", ".exr"),
        ("reconstruct a.png A.tif -o out.exr", "a folder"),
        ("reconstruct a.png -o A.tif/out.exr", "cannot be written"),
        ("reconstruct empty -o out", "no frames"),
        ("merge empty -o out.exr", "no frames"),
        ("reconstruct link.exr -o out.exr", "polcam preview"),
        ("reconstruct a.png -o out.exr --weights A.tif", "not a weights file"),
        ("reconstruct a.png -o out.exr --device cuda:99", "no 'cuda:99'"),
        ("reconstruct a.png -o out.exr --exposure 5", "unit"),
        ("reconstruct a.png -o out.exr --black nan", "--black"),
        ("reconstruct a.png -o out.exr --with hue", "hue"),
        ("preview a.png -o a.png", "both an input and an output"),
        ("info missing.exr", "cannot be read"),
    ],
)
def test_mistakes_get_a_message_and_change_nothing(cli, tmp_path, monkeypatch, command, cause):
    monkeypatch.chdir(tmp_path)
    for name in ("a.png", "A.tif"):
        save(tmp_path / name, np.zeros((8, 8), np.uint8))
    os.link("a.png", "link.exr")
    os.mkdir("empty")
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    ran = cli(*command.split())
    assert ran.status != 0
    assert cause in ran.err
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_terminal_escapes_in_names_are_shown_not_obeyed(cli):
    assert "\\x1b[2J" in cli("info", "\x1b[2J.png").err


def test_info(cli, tmp_path):
    codes = eight_bit(flat([0.3, 0.2, 0.1, 0.2]))
    codes[:8] = 255
    report = json.loads(cli("info", save(tmp_path / "a.png", codes), "--json").out)
    assert (report["size"], report["units_wholly_clipped_percent"]) == ([40, 32], 25)
    polcam.reconstruct(tmp_path / "a.png", tmp_path / "a.exr")
    assert polcam.info(tmp_path / "a.exr")["dolp_median"] == pytest.approx(0.5, abs=0.02)
    assert "method: dsshdr-mosaic" in cli("info", tmp_path / "a.exr").out


@pytest.mark.parametrize(
    ("options", "colour"),
    [
        (["--view", "exposure"], (137, 137, 137)),  # sRGB's code for 0.25
        (["--view", "exposure", "--stops", "-1"], (99, 99, 99)),
        (["--view", "aolp"], (255, 0, 0)),
        (["--view", "dolp"], (253, 231, 37)),  # the top of viridis
    ],
)
def test_preview(cli, tmp_path, options, colour):
    polcam.reconstruct(flat([0.5, 0.25, 0, 0.25]), tmp_path / "a.exr")
    assert cli("preview", tmp_path / "a.exr", "-o", tmp_path / "a.png", *options).status == 0
    assert (cv2.imread(str(tmp_path / "a.png"))[:16, :, ::-1] == colour).all()


def test_previews_of_a_frame_show_what_was_recovered(frame):
    picture, clipping = (polcam.preview(frame, view=view) for view in ("picture", "clipping"))
    assert picture[0, 0, 1] < picture[48, 40, 1] < picture[48, 64, 1] < 255
    assert clipping[48, 64].tolist() == [255, 50, 50]
    assert np.ptp(clipping[0, 0]) == 0


@pytest.mark.parametrize(
    ("command", "heavy"),
    [("--help", "numpy"), ("info a.png", "torch"), ("reconstruct a.png -o a.exr", "torch")],
)
def test_heavy_imports_wait_until_they_are_needed(tmp_path, command, heavy):
    save(tmp_path / "a.png", eight_bit(lamp(peak=0.5)))
    arguments = [sys.executable, "-X", "importtime", "-m", "polcam", *command.split()]
    ran = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {heavy, "torch"}
