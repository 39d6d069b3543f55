import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from planted import field
from pytorch_msssim import ssim as peer_ssim

from polcam.display.tone_maps import durand
from polcam.evaluation import metrics, perceptual
from polcam.evaluation.results import Evaluation, Row

RNG = np.random.default_rng(0)
GREY = field(RNG, (128, 128), (24, 24))
EVERYWHERE = np.ones((128, 128), bool)


def stokes_of(s0, dolp=0.0, aolp_deg=0.0):
    double = np.radians(2 * aolp_deg)
    parts = np.array([1, dolp * np.cos(double), dolp * np.sin(double)])
    return (parts.reshape(3, 1, 1, 1) * np.dstack([s0] * 3)).astype(np.float32)


def test_pu21_gives_its_published_values():
    assert metrics.pu21(np.array([0.005, 100, 10_000])) == pytest.approx(
        [0, 256.38, 595.39], abs=0.01
    )


def test_psnr_of_a_planted_error():
    assert metrics.psnr(GREY + 0.01, GREY, 1) == pytest.approx(40)


def test_ssim_agrees_with_another_library():
    noisy = GREY + RNG.normal(0, 0.05, GREY.shape)
    inner = np.pad(EVERYWHERE[5:-5, 5:-5], 5)
    expected = peer_ssim(*(torch.tensor(x)[None, None] for x in (noisy, GREY)), data_range=1).item()
    assert metrics.ssim(noisy, GREY, inner, 1) == pytest.approx(expected, abs=1e-5)


def test_durand_squeezes_the_base_to_its_contrast_and_keeps_detail():
    radiance = np.where(np.arange(128) < 64, 1e-3, 1.0) * np.ones((128, 1))
    radiance[0, 0], radiance[64, 32] = 0, 1.2e-3
    mapped = durand(np.dstack([radiance] * 3))[..., 1]
    assert mapped[100, 100] == pytest.approx(1, abs=1e-3)
    assert 2 > np.log(mapped[100, 100] / mapped[100, 30]) > 1.5
    assert mapped[64, 32] / mapped[100, 30] == pytest.approx(1.2, abs=0.01)


@given(st.floats(-2, 2), st.floats(0.1, 0.9), st.floats(0, 180), st.floats(-80, 80))
def test_planted_errors_come_back(stops, dolp, angle, turn):
    truth, lost = stokes_of(2 + GREY[:32, :32], dolp, angle), np.ones((32, 32, 3), bool)
    found = stokes_of(truth[0, ..., 0] * 2**stops, dolp - 0.05, angle + turn)
    scores, _ = metrics.Scorer(truth, lost[..., 0], lost, True)(found, True)
    expected = {"stops": abs(stops), "dolp": 0.05, "aolp_deg": abs(turn)}
    assert {key: scores[key] for key in expected} == pytest.approx(expected, abs=5e-3)


def test_what_the_truth_does_not_know_is_not_scored():
    truth, known = stokes_of(1 + 3 * GREY, 0.3), GREY < 0.7
    found = np.where(known[..., None], truth, 50)
    scores, _ = metrics.Scorer(truth, known, truth[0] > 2, True)(found, True)
    assert [
        scores[key] for key in ("pu21_psnr", "pu21_ssim", "mse", "stops", "dolp")
    ] == pytest.approx([100, 1, 0, 0, 0], abs=1e-6)


def test_the_interval_is_students():
    (summary,) = Evaluation([Row(str(k), "m", {"psnr": k}) for k in (1, 2, 3, 4, 5)]).summary()
    assert summary.scores["psnr"].margin == pytest.approx(2.776 * 2.5**0.5 / 5**0.5, abs=1e-3)
    assert summary.cell("psnr") == "3.00 ±1.96"


needs_extra = pytest.mark.skipif(not perceptual.available(), reason="needs the metrics extra")


@needs_extra
def test_fsim_is_1_for_equal_images_and_falls_with_noise():
    image = np.dstack([GREY] * 3)
    scores = [
        perceptual.fsim((image + RNG.normal(0, s, image.shape)).clip(0, 1), image)
        for s in (0, 0.02, 0.1)
    ]
    assert scores[0] == pytest.approx(1, abs=1e-5)
    assert scores[0] > scores[1] > scores[2] > 0.3


@needs_extra
def test_colorvideovdp_gives_10_jod_for_equal_images_and_finds_a_blemish():
    nits = np.dstack([20 + 100 * GREY] * 3)
    assert perceptual.visibility(nits, nits)[0] == pytest.approx(10, abs=1e-3)
    spoilt = nits.copy()
    spoilt[16:32, 80:96] *= 3
    jod, visible = perceptual.visibility(spoilt, nits)
    assert jod < 9.5
    assert visible[16:32, 80:96].mean() > 5 * visible[80:, :48].mean()
