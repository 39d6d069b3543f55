"""What every back end must do."""

import numpy as np
import pytest
from aravis_fake import SERIAL, codes
from helpers import measured

import polcam
from polcam.files.frames import read_frame, read_metadata
from polcam.files.scenes import read_scene

REGION = (0, 1920, 128, 128)
THESIS_US = [
    30,
    45,
    68,
    101,
    152,
    228,
    342,
    513,
    769,
    1153,
    1730,
    2595,
    3892,
    5839,
    8758,
    13137,
    19705,
]


@pytest.fixture(params=["mock", "spinnaker sequencer", "spinnaker triggers", "aravis"])
def backend(request, plug_in):
    name = request.param.split()[0]
    if name == "spinnaker":
        plug_in(sequencer="sequencer" in request.param)
    if name == "aravis":
        request.getfixturevalue("aravis")
    return name


def frames_of(folder):
    return [folder / name for name in read_scene(folder).frames]


def test_the_default_bracket_is_linear_in_its_reported_exposures(backend, tmp_path):
    (folder,) = polcam.capture(tmp_path, polcam.Plan(region=REGION), backend)
    described = [read_metadata(path) for path in frames_of(folder)]
    assert [m.requested_us for m in described] == THESIS_US
    assert [m.exposure_us for m in described] == pytest.approx(THESIS_US, abs=3.5)
    assert len({m.frame_id for m in described}) == len({m.camera_time_ns for m in described}) == 17
    assert {(m.gain_db, m.size, m.offset, m.simulated) for m in described} == {
        (0, REGION[2:], REGION[:2], backend == "mock")
    }
    images = [measured(path, exposure_s=1e-3) for path in frames_of(folder)[3:10]]
    clear = images[-1].clipped == 0
    levels = [image.stokes[0][clear].mean() for image in images]
    assert levels[-1] > 0.05
    assert levels == pytest.approx([levels[-1]] * 7, rel=0.01)
    assert not read_scene(folder).verdict.suspect
    assert not polcam.info(tmp_path)["problems"]


def test_twelve_bits_are_really_twelve(backend, tmp_path):
    (folder,) = polcam.capture(tmp_path, polcam.Plan(region=REGION, kind="snapshot"), backend)
    low_bits = read_frame(folder, polcam.Options()).codes & 63
    assert set(np.unique(low_bits)) == {0, 16, 32, 48}


def test_exposures_under_the_minimum_are_recorded_as_taken(backend, tmp_path):
    (folder,) = polcam.capture(
        tmp_path, polcam.Plan(region=REGION, exposures_us=(2, 5, 70), bits=8, retakes=0), backend
    )
    least = 10 if backend == "aravis" else 21
    assert [read_metadata(path).exposure_us for path in frames_of(folder)] == [least, least, 70]
    assert any("same exposure" in warning for warning in read_scene(folder).warnings)
    assert frames_of(folder)[0].stat().st_size == 128 * 128


def test_the_camera_can_be_used_again_and_again(backend, tmp_path):
    plan = polcam.Plan(region=REGION, count=3, scenes=2)
    folders = polcam.capture(tmp_path, plan, backend) + polcam.capture(tmp_path, plan, backend)
    assert [folder.name for folder in folders] == [f"scene_000{k}" for k in (1, 2, 3, 4)]
    assert polcam.cameras(backend).cameras[0].backend == backend


def test_aravis_delivers_every_bit(aravis, tmp_path):
    (folder,) = polcam.capture(tmp_path, polcam.Plan(region=REGION, serial=SERIAL), "auto")
    for path, exposure_us in zip(frames_of(folder), THESIS_US, strict=True):
        assert np.array_equal(np.fromfile(path, "<u2"), codes(exposure_us).ravel())
