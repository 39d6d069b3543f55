"""The published methods, with their shipped weights."""

import cv2
import numpy as np
import pytest
import torch
from helpers import centre, eight_bit, flat, lamp, measured, save

import polcam
from polcam import Flag, Options
from polcam.files.weights import read_weights, shipped_weights
from polcam.inference import onnx_backend, torch_backend
from polcam.snapshot import dsmhdr, dsshdr

NETWORKS = ("dsshdr", "dsmhdr", "hdrcnn")
AS_PUBLISHED = {"mask": "hard", "blend": True, "polarization": True}
LIGHT = lamp((254, 322), peak=3, angles=(1.1, 1.05, 0.9, 0.95))


@pytest.mark.parametrize("method", [*NETWORKS, "phdr"])
def test_measured_light_stands_and_no_polarization_is_made_up(method):
    left = measured(eight_bit(LIGHT))
    image = polcam.reconstruct(eight_bit(LIGHT), None, Options(method=method))
    lost, dim = left.clipped > 0, cv2.dilate(left.stokes[0].max(-1), np.ones((9, 9))) < 1
    assert (image.clipped == left.clipped).all()
    assert image.stokes[0][dim] == pytest.approx(left.stokes[0][dim], rel=0.06, abs=0.01)
    assert polcam.dolp(image.stokes[:, dim].mean((1, 2))) == pytest.approx(0.11, abs=0.01)
    assert not image.stokes[1:, lost].any()
    assert ((image.flags & Flag.POLARIZATION_UNKNOWN > 0) == lost).all()
    assert image.provenance.facts["method"] == method


@pytest.mark.parametrize("method", NETWORKS)
def test_each_network_brings_back_some_of_a_lamp(method):
    light = lamp((254, 322), peak=8, width=12)
    truth, left = measured(light, white=100).stokes[0] * 100, measured(eight_bit(light))
    found = polcam.reconstruct(eight_bit(light), None, Options(method=method))
    before, after = (
        np.abs(np.log(i.stokes[0] / truth))[left.clipped == 4].mean() for i in (left, found)
    )
    assert after < 0.9 * before


@pytest.mark.parametrize("method", NETWORKS)
def test_the_cpu_graph_agrees_with_torch(method):
    weights = read_weights(shipped_weights(method))
    shape = (6 if method == "dsshdr" else 3, *[weights.graph.stride] * 2)
    features = np.random.default_rng(0).random(shape, np.float32)
    exact = torch_backend.make_forward(weights, torch.device("cpu"))(features)
    assert np.abs(onnx_backend.make_forward(weights)(features) - exact).max() < 1e-3


def test_phdr_takes_s0_from_the_pair_that_did_not_clip():
    codes = flat((4095, 3000, 1000, 3000)).astype(np.uint16)
    image = polcam.reconstruct(codes, None, Options(method="phdr", white=4095))
    assert centre(image)[0] * 4095 == pytest.approx(6000)


def prepared(angles, **ablation):
    images = np.broadcast_to(np.float32(angles).reshape(4, 1, 1, 1), (4, 3, 1, 1))
    found = dsshdr.Dsshdr.prepare(images, AS_PUBLISHED | ablation)
    return found.features[3].item(), found.share[0].item()


def test_dsshdrs_mask_and_blend():
    """Each is the first mask, and the network's share of the result."""
    assert prepared((0.3, 0.3, 0.3, 0.3)) == (1, 0)
    assert prepared((1, 1, 1, 1)) == pytest.approx((0, 1), abs=1e-5)
    assert prepared((1, 0.7, 0.4, 0.7))[1] == 0  # one pair is sound
    degree = np.hypot(0.1, 0.1) / 1.9
    assert prepared((1, 1, 0.9, 0.9)) == pytest.approx((0.5064 + degree, 1 - degree), abs=1e-3)


def test_the_thesiss_ablations():
    assert prepared((0.3, 0.3, 0.3, 0.3), blend=False) == (1, 1)
    assert prepared((1, 1, 1, 1), mask="gaussian")[0] == pytest.approx(np.exp(-0.5))
    assert prepared((1, 1, 0.9, 0.9), polarization=False) == pytest.approx(
        (0.5064, 0.4936), abs=1e-3
    )


def test_a_true_bracket_merges_to_its_light():
    frames = np.sqrt(np.minimum(5 * dsmhdr.TIMES, 1))
    output = np.tile(frames, 3).reshape(48, 1, 1)
    assert dsmhdr.Dsmhdr.predicted(output) == pytest.approx(5, rel=1e-3)


def test_dsmhdr_saves_its_bracket(tmp_path, cli):
    frame, out = save(tmp_path / "a.png", eight_bit(LIGHT)), tmp_path / "a.exr"
    command = ("reconstruct", frame, "-o", out, "--save-bracket", tmp_path / "b")
    assert "Add --method dsmhdr" in cli(*command).err
    assert cli(*command, "--method", "dsmhdr").status == 0
    pictures = [cv2.imread(str(path)) for path in sorted((tmp_path / "b").iterdir())]
    assert [picture.shape for picture in pictures] == [(127, 161, 3)] * 17
    assert pictures[0].mean() < pictures[8].mean() < pictures[16].mean()


@pytest.mark.parametrize("name", ["photo.JPG", "photo.png"])
def test_hdrcnn_takes_a_photograph(tmp_path, cli, name):
    rows, columns = np.indices((101, 135))
    light = 0.1 + 4 * np.exp(-((rows - 50) ** 2 + (columns - 60) ** 2) / 300)
    save(tmp_path / name, eight_bit(np.sqrt(light[..., None] * (0.5, 0.8, 1))))
    assert "--method hdrcnn" in cli("reconstruct", tmp_path / name, "-o", tmp_path / "a.exr").err
    assert cli("reconstruct", tmp_path, "-o", tmp_path / "out", "--method", "hdrcnn").status == 0
    image = polcam.read_exr(tmp_path / "out" / "photo.exr")
    assert image.stokes[0, 5, 5] / 2 == pytest.approx([0.1, 0.08, 0.05], rel=0.05)
    assert image.stokes[0, 50, 60, 0] > 2.4
    assert (image.flags == Flag.POLARIZATION_UNKNOWN).all()
    assert (image.clipped[50, 60], image.clipped[5, 5]) == (4, 0)


def test_weights_for_another_method_are_refused():
    options = Options(method="hdrcnn", weights=shipped_weights("dsshdr"))
    with pytest.raises(polcam.PolcamError, match="weights for dsshdr, not hdrcnn"):
        polcam.reconstruct(np.ones((8, 8)), None, options)
