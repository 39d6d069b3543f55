import numpy as np
import pytest
from helpers import eight_bit, flat, lamp, measured
from planted import behind_polarizers, codes_of, field, per_site

import polcam
from polcam import Options, PolcamError

RNG = np.random.default_rng(0)
S0 = 0.4 + field(RNG)
GREY = codes_of(behind_polarizers(S0, 0.3, 40), RNG)
MONO = {"sensor": "mono"}


def test_a_frame_with_no_colour_gets_a_note_and_a_coloured_one_is_not_mono():
    assert "--sensor mono" in measured(GREY).provenance.warnings[-1]
    assert not measured(GREY, **MONO).provenance.warnings
    assert not measured(GREY, sensor="colour").provenance.warnings
    coloured = codes_of(
        behind_polarizers(S0, 0.3, 40) * per_site(np.array([[0.8], [1], [0.9]])), RNG
    )
    assert not measured(coloured).provenance.warnings
    with pytest.raises(PolcamError, match="shows a colour pattern"):
        measured(coloured, **MONO)
    with pytest.raises(PolcamError, match="monochrome"):
        measured(GREY, white_balance=(2, 1, 1), **MONO)


def test_every_unit_is_a_pixel_of_its_own():
    s0 = RNG.uniform(0.2, 1, (16, 16)).astype(np.float32)
    image = measured(s0.repeat(2, 0).repeat(2, 1) / 2, **MONO)
    assert image.stokes[0] == pytest.approx(np.dstack([s0] * 3))


def test_a_gradient_is_not_polarization():
    ramp = np.add.outer(np.arange(32), 2 * np.arange(32)).astype(np.float32) / 100
    assert np.abs(measured(ramp, **MONO).stokes[1:, 1:-1, 1:-1]).max() < 1e-6


@pytest.mark.parametrize("kind", ["learned", "bilinear", "menon"])
def test_full_resolution(kind):
    stokes = measured(GREY, resolution="full", demosaic=kind, **MONO).stokes
    assert not np.ptp(stokes, axis=-1).any()
    assert np.abs(stokes[0, ..., 0] / S0 - 1).mean() < 0.012
    assert np.degrees(polcam.aolp(stokes.mean((1, 2, 3)))) == pytest.approx(40, abs=0.5)


def test_a_recovered_lamp_has_no_grid():
    light = lamp(peak=5) / flat([1] * 4, (0.8, 1, 0.7), (192, 256))
    s0 = polcam.reconstruct(eight_bit(light), None, Options(**MONO)).stokes[0, 40:56, 56:72, 0]
    assert s0.min() > 3
    assert abs(s0[::2, ::2].mean() / s0[1::2, ::2].mean() - 1) < 0.01


def test_a_monochrome_capture_says_so_to_every_command(tmp_path):
    plan = polcam.Plan(sensor="mono", region=(1024, 1024, 256, 256))
    (scene,) = polcam.capture(tmp_path / "s", plan, polcam.Mock(seed=0))
    polcam.calibrate(scene, tmp_path / "p.yaml")
    for command in (polcam.merge, polcam.reconstruct):
        image = command(scene, None, Options(calib=tmp_path / "p.yaml"))
        assert (image.provenance.facts["sensor"], image.provenance.warnings) == ("mono", ())
        assert not np.ptp(image.stokes, axis=-1).any()
    assert polcam.evaluate([scene], methods=["dsshdr-mosaic"]).rows[1].scores["gain_db"] > 0
    with pytest.raises(PolcamError, match="for the mono sensor"):
        measured(GREY, calib=tmp_path / "p.yaml")
