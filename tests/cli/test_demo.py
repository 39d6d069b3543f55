import shlex
import shutil

import cv2
import numpy as np
import pytest

import polcam


def test_the_demo_recovers_light_and_its_commands_do_the_same(cli, tmp_path):
    folder, commands = tmp_path / "a demo", []
    done = polcam.demo(folder, commands.append)
    assert done.stops_reconstructed < 0.7 * done.stops_clipped
    assert cv2.imread(str(done.picture)).std() > 20
    assert "dsshdr-mosaic" in done.report.read_text(encoding="utf-8")
    images = [polcam.read_exr(path) for path in (done.truth, done.exr)]
    assert images[1].provenance.facts["simulated"] == "yes"
    assert [shlex.split(command)[1] for command in commands] == [
        "capture",
        "calibrate",
        "merge",
        "reconstruct",
        "evaluate",
    ]
    shutil.move(folder, tmp_path / "first")
    for command in commands:
        assert cli(*shlex.split(command)[1:]).status == 0
    for image, path in zip(images, (done.truth, done.exr), strict=True):
        again = polcam.read_exr(path).stokes[0]  # with other noise
        assert np.median(again / image.stokes[0].clip(1e-6)) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("name", ["demo.exr", "camera.yaml", "session"])
def test_the_demo_never_replaces_a_users_file(cli, tmp_path, name):
    (tmp_path / name).write_bytes(b"mine")
    assert cli("demo", tmp_path).status == 1
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"mine"]
