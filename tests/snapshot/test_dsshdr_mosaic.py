"""The shipped weights on planted scenes."""

import re

import numpy as np
import pytest
import torch
from helpers import centre, eight_bit, flat, lamp, measured

import polcam
from polcam.files.frames import frame_of
from polcam.files.weights import read_weights, shipped_weights
from polcam.inference import onnx_backend, torch_backend
from polcam.polarimetry.clipping import solve_clipped
from polcam.radiometry.linear import linearize
from polcam.snapshot.dsshdr_mosaic import DsshdrMosaic
from polcam.snapshot.encoding import encode

DEFAULTS = polcam.Options()


def test_measured_photosites_are_untouched_and_clipped_ones_never_darker():
    before = linearize(frame_of(eight_bit(lamp((190, 250))), DEFAULTS))
    after = DsshdrMosaic(DEFAULTS)(before)
    assert (after.values == before.values)[~before.clipped].all()
    assert after.values[before.clipped].min() >= 1


def test_a_frame_with_nothing_clipped_is_as_measured():
    codes = eight_bit(lamp(peak=0.6))
    assert (polcam.reconstruct(codes).stokes == measured(codes).stokes).all()


def test_one_clipped_angle_on_a_flat_field_is_solved_exactly():
    image = polcam.reconstruct(flat((4095, 4000, 2000, 4000)).astype(np.uint16))
    assert centre(image)[:, 1] * 4095 == pytest.approx([8000, 4000, 0], abs=0.01)
    assert polcam.dolp(image.stokes) == pytest.approx(0.5)
    assert (image.clipped == 1).all()


def test_a_lamp_gets_back_its_light_and_its_polarization():
    light = lamp(peak=6, angles=(1.3, 1.15, 0.7, 0.85))
    truth = measured(light, white=100).stokes * 100
    left, found = measured(eight_bit(light)), polcam.reconstruct(eight_bit(light))
    lost = left.clipped > 0

    def errors(stokes):
        turn = stokes[1:] / stokes[0] - truth[1:] / truth[0]
        return np.array(
            [np.abs(np.log2(stokes[0] / truth[0]))[lost].mean(), np.hypot(*turn)[lost].mean()]
        )

    assert (errors(found.stokes) < 0.5 * errors(left.stokes)).all()


def test_white_paint_is_not_taken_for_a_lamp():
    rows, columns = np.indices((256, 256))
    paint = np.where((rows // 24 + columns // 24) % 2, 1, 0.08) * (0.85 + 0.3 * columns / 256)
    light = flat([1] * 4, (0.97, 1, 0.95), paint.shape) * paint
    noisy = light + np.random.default_rng(0).normal(0, 0.01, light.shape) * np.sqrt(light)
    image = polcam.reconstruct(eight_bit(noisy))
    # Its S0 runs from 2 to 2.3. Lamps come back many times as bright as that.
    usual, most = np.percentile(image.stokes[0][image.clipped == 4], (50, 99))
    assert usual < 2.3
    assert most < 2 * 2.3


def test_a_burnt_out_area_has_no_grid():
    s0, s1, s2 = polcam.reconstruct(eight_bit(lamp((768, 768), 8, [1] * 4, 150))).stokes[
        :, 160:224, 160:224
    ]
    assert np.abs(np.diff(np.log(s0), 2, axis=1)).mean() < 0.02
    assert (np.hypot(s1, s2) / s0).mean() < 0.05


def test_the_cpu_graph_agrees_with_torch_and_holds_no_paths():
    weights = read_weights(shipped_weights("dsshdr-mosaic"))
    mosaic = linearize(frame_of(eight_bit(lamp((256, 384), 3)), DEFAULTS))
    features = encode(solve_clipped(mosaic.values, mosaic.clipped), mosaic.clipped)
    exact = torch_backend.make_forward(weights, torch.device("cpu"))(features)
    difference = (onnx_backend.make_forward(weights)(features) - exact).reshape(mosaic.values.shape)
    assert np.abs(difference[mosaic.clipped]).mean() < 0.05
    assert np.abs((difference - difference.mean(1, keepdims=True))[mosaic.clipped]).mean() < 0.005
    assert not re.search(rb"site-packages|\w\.py\b", weights.graph.onnx)


def test_huge_predictions_stay_finite_in_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(
        onnx_backend, "make_forward", lambda weights, threads: lambda x: 0 * x[:16] + 100
    )
    options = polcam.Options(exposure_s=1e-4)
    path = tmp_path / "white_1us.npy"
    np.save(path, np.ones((8, 8)))
    polcam.reconstruct(path, tmp_path / "a.exr", options)
    s0 = polcam.read_exr(tmp_path / "a.exr").stokes[0]
    assert np.isfinite(s0).all()
    assert s0.min() > np.exp(12)
