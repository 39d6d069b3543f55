import json

import numpy as np
import pytest
from planted import behind_polarizers, bracket, codes_of

import polcam
from polcam.evaluation.statistics import BINS, fit_mixture, range_gains


@pytest.mark.parametrize(
    ("dolp", "bits", "deviation", "decibels", "headroom"),
    [(0.2, 0.53, 0.05, 3.2, 0.14), (0.5, 1.40, 0.16, 8.5, 0.29), (0.8, 2.66, 0.41, 16.4, 0.42)],
)
def test_the_gains_of_the_thesiss_table_3_1(dolp, bits, deviation, decibels, headroom):
    spread, exact = range_gains(np.array(dolp), np.linspace(0, np.pi, 3600, endpoint=False))
    found = np.log2(spread).mean(), np.log2(spread).std(), np.log2(exact).mean()
    assert found == pytest.approx((bits, deviation, headroom), abs=0.006)
    assert 20 * np.log10(spread.mean()) == pytest.approx(decibels, abs=0.06)


@pytest.mark.parametrize("planted", [(0.934, 6.264, 0.023), (0.491, 8.278, 0.009)])
def test_the_thesiss_mixtures_are_recovered(planted):
    rng, count = np.random.default_rng(0), 400_000
    values = np.where(
        rng.random(count) < planted[0], rng.gamma(*planted[1:], count), rng.random(count)
    )
    found = fit_mixture(np.histogram(values, BINS, (0, 1))[0])
    assert (found.weight, found.shape, found.scale) == pytest.approx(planted, rel=0.015)


def test_a_frame_gives_its_dolp_and_how_its_units_clip(tmp_path, cli):
    s0 = np.repeat([1, 1, 1, 1, 1.5, 1.8, 2.8, 5], 40) * np.ones((256, 1))
    np.save(tmp_path / "a.npy", codes_of(behind_polarizers(s0, 0.5, 15), np.random.default_rng(0)))
    ran = cli("analyze", tmp_path / "a.npy", "--json", "--plot", tmp_path / "a.png")
    figures = json.loads(ran.out)
    assert list(figures["percent_of_units_by_photosites_clipped"].values()) == [
        50,
        12.5,
        12.5,
        12.5,
        12.5,
    ]
    assert figures["dolp_mean"] == pytest.approx(0.5, abs=0.002)
    assert figures["exposure_spread_bits"] == pytest.approx(np.log2(1.433 / 0.567), abs=0.01)
    assert figures["exact_headroom_bits"] == pytest.approx(np.log2(1.433 / 1.25), abs=0.005)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_brackets_and_exrs_are_pooled(tmp_path):
    folder = bracket(tmp_path / "b", behind_polarizers(1 / 500, 0.2, 0, shape=(64, 64)))
    polcam.merge(
        bracket(tmp_path / "c", behind_polarizers(1 / 500, 0.4, 0, shape=(64, 64))),
        tmp_path / "c.exr",
    )
    assert polcam.analyze([folder, tmp_path / "c.exr"])["dolp_mean"] == pytest.approx(
        0.3, abs=0.003
    )
    np.save(tmp_path / "white.npy", np.ones((8, 8)))
    with pytest.raises(polcam.PolcamError, match="no pixel"):
        polcam.analyze([tmp_path / "white.npy"])
