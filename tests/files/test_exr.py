import errno
import io
import os
from pathlib import Path

import numpy as np
import OpenEXR
import pytest
from helpers import CELL_A, flat, measured

from polcam import PolcamError, StokesImage, read_exr, write_exr


def image_of(stokes):
    zeros = np.zeros(stokes.shape[1:3], np.uint8)
    return StokesImage(stokes.astype(np.float32), zeros, zeros)


def channels(path):
    found = OpenEXR.File(str(path), separate_channels=True).channels()
    return {name: channel.pixels for name, channel in found.items()}


@pytest.mark.parametrize("float32", [False, True])
def test_interleaved_colours_land_in_their_named_channels(tmp_path, float32):
    stokes = np.broadcast_to(np.arange(9).reshape(3, 1, 1, 3), (3, 2, 2, 3))
    write_exr(tmp_path / "a.exr", image_of(stokes), float32=float32)
    found = {
        name: np.unique(plane).tolist() for name, plane in channels(tmp_path / "a.exr").items()
    }
    layers = {f"S{s}.{c}": [3 * s + k] for s in range(3) for k, c in enumerate("RGB")}
    assert found == layers | {"R": [0], "G": [1], "B": [2], "clipped": [0], "flags": [0]}


@pytest.mark.parametrize(
    ("s0", "kind"), [(1, np.float16), (70_000, np.float32), (1e-8, np.float32)]
)
def test_half_floats_are_used_only_where_they_hold_the_values(tmp_path, s0, kind):
    stokes = np.zeros((3, 2, 2, 3))
    stokes[0], stokes[0, 0, 0] = 1, s0
    write_exr(tmp_path / "a.exr", image_of(stokes))
    assert channels(tmp_path / "a.exr")["R"].dtype == kind
    assert read_exr(tmp_path / "a.exr").stokes[0, 0, 0, 0] == np.float32(s0)


def test_signed_values_come_back_exactly(tmp_path):
    image = image_of(np.random.default_rng(0).normal(0, 600, (3, 20, 30, 3)))
    write_exr(tmp_path / "a.exr", image, float32=True)
    assert (read_exr(tmp_path / "a.exr").stokes == image.stokes).all()


def test_header_and_extra_channels(tmp_path):
    image = measured(flat(CELL_A) / 1000, exposure_s=0.25)
    write_exr(tmp_path / "a.exr", image, ("dolp", "aolp", "angles"))
    found = channels(tmp_path / "a.exr")
    names = ("DoLP.G", "AoLP.G", "I0.G", "I45.G", "I90.G", "I135.G")
    expected = (1, np.radians(26.57), 0.8, 0.9, 0.2, 0.1)
    assert [found[name][4, 4] for name in names] == pytest.approx(expected, abs=1e-3)
    assert OpenEXR.File(str(tmp_path / "a.exr")).header()["expTime"] == 0.25
    assert read_exr(tmp_path / "a.exr").provenance == image.provenance


def test_a_full_disk_leaves_the_earlier_output(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "a.exr").write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(PolcamError, match="No space left"):
        write_exr(tmp_path / "a.exr", image_of(np.ones((3, 2, 2, 3))))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


def test_a_failure_that_openexr_swallows_is_reported(tmp_path, monkeypatch):
    class Failing(io.BufferedWriter):
        def seek(self, *place):
            raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(Path, "open", lambda path, mode: Failing(io.FileIO(path, "x")))
    with pytest.raises(PolcamError, match="Input/output error"):
        write_exr(tmp_path / "a.exr", image_of(np.ones((3, 2, 2, 3))))
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("kept", [0, 100, -500])
def test_a_cut_file_is_refused(tmp_path, kept):
    path = tmp_path / "a.exr"
    write_exr(path, image_of(np.random.default_rng(0).random((3, 64, 64, 3))))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(PolcamError, match="damaged"):
        read_exr(path)
