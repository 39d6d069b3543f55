from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import CELL_A, flat, measured
from planted import behind_polarizers, bracket, codes_of, field, per_site

import polcam
from polcam import Options
from polcam.demosaicking import encoding
from polcam.demosaicking.learned import learned
from polcam.files.frames import frame_of
from polcam.inference.loading import Loaded
from polcam.radiometry.linear import linearize
from polcam.radiometry.noise import noise_in
from polcam.sensor.layout import split
from polcam.sensor.noise import Noise

KINDS = ("learned", "bilinear", "menon")
RUNNER = Loaded("demosaic", encoding.VERSION, None, "cpu").runner()
RNG = np.random.default_rng(0)
TEXTURE = 2 ** (-3 * field(RNG, (256, 320), (40, 50)))


def full(source, kind=None, **options):
    return measured(source, resolution="full", demosaic=kind, **options)


def planes_of(mosaic):
    return split(mosaic.astype(np.float32))


@pytest.mark.parametrize("resolution", ["half", "full"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_crop_keeps_its_size_colour_and_angle(kind, resolution):
    codes = flat(CELL_A, (0.5, 1, 0.25), (64, 72))[2:, 2:68].astype(np.uint16)
    image = measured(codes, resolution=resolution, demosaic=kind, offset=(2, 2), white=4095)
    assert (
        image.clipped.shape
        == image.stokes.shape[1:3]
        == ((62, 66) if resolution == "full" else (31, 33))
    )
    expected = np.outer([1000, 600, 800], [0.5, 1, 0.25]) / 4095
    assert image.stokes[:, 8:-8, 8:-8].mean((1, 2)) == pytest.approx(
        expected, rel=0.04 if kind == "learned" else 1e-4
    )
    assert (np.hypot(*image.stokes[1:]) <= image.stokes[0] * (1 + 1e-5)).all()
    assert image.provenance.facts["demosaic"].startswith(kind)


@pytest.mark.parametrize("kind", ["bilinear", "menon"])
def test_a_ramp_lies_in_its_place_and_is_not_polarized(kind):
    rows, columns = np.indices((64, 64))
    ramp = (100 + 3 * rows + 7 * columns).astype(np.float32) / 1000
    s0, s1, s2 = full(ramp, kind).stokes[:, 12:-12, 12:-12]
    assert s0 == pytest.approx(np.dstack([2 * ramp[12:-12, 12:-12]] * 3), abs=1e-5)
    assert np.hypot(s1, s2).max() < 1e-5


@pytest.mark.parametrize("electrons", [12_000, 1000])
def test_the_network_is_sharper_and_cleaner_than_bilinear(electrons):
    s0 = TEXTURE * electrons / 10_500
    colour = np.array([0.5, 1, 0.7])
    light = behind_polarizers(s0, 0.2, 30) * per_site(colour[:, None])
    errors = []
    for kind in ("bilinear", "learned"):
        stokes = full(codes_of(light, RNG), kind).stokes[:, 16:-16, 16:-16]
        misses = stokes[0] - s0[16:-16, 16:-16, None] * colour, polcam.dolp(stokes) - 0.2
        errors.append([np.mean(miss**2) for miss in misses])
    assert (10 * np.log10(np.divide(*errors)) > (3, 6)).all()


@pytest.mark.parametrize("electrons", [10, 40, 400, 100_000])
@pytest.mark.parametrize(("colour", "dolp"), [((1, 1, 1), 0), ((1, 3, 1.5), 0.4), ((6, 2, 1), 0.1)])
def test_flat_patches_are_unbiased_to_2_percent(electrons, colour, dolp):
    """The dimmest photosite has `electrons`."""
    s0 = 2 * electrons / (1 - dolp) * np.array(colour)
    light = behind_polarizers(1, dolp, 20) * per_site(s0[:, None])
    noisy = RNG.normal(RNG.poisson(light), 2.4)
    found = learned(planes_of(noisy), Noise(1, 2.4), False, RUNNER)[..., 16:-16, 16:-16].mean(
        (2, 3)
    )
    assert found[0] == pytest.approx(s0, rel=0.02)
    assert found[1:] / found[0] == pytest.approx(np.outer([0.766, 0.643], [dolp] * 3), abs=0.02)


def test_scaling_light_and_noise_scales_the_result():
    planes = planes_of(RNG.normal(TEXTURE, 0.01))
    once = learned(planes, Noise(5000, 3), False, RUNNER)
    assert np.array_equal(learned(planes * 1024, Noise(5000 / 1024, 3), False, RUNNER), 1024 * once)
    # Other factors round otherwise, which can tip one of the network's 8-bit values.
    scaled = learned(planes * 1000, Noise(5, 3), False, RUNNER)
    assert (np.abs(scaled / 1000 - once) < 0.005 * once[0]).all()


def test_onnx_and_torch_agree():
    import torch

    from polcam.inference import torch_backend

    weights = Loaded("demosaic", encoding.VERSION, None, "cpu").weights
    exact = replace(RUNNER, forward=torch_backend.make_forward(weights, torch.device("cpu")))
    planes = planes_of(np.random.default_rng(1).normal(TEXTURE, 0.01))
    found, wanted = (learned(planes, Noise(5000, 3), False, runner) for runner in (RUNNER, exact))
    assert (np.abs(found - wanted) / wanted[0]).mean() < 0.002


def test_a_sun_beside_a_shadow_leaves_no_ringing():
    rows, columns = np.indices((192, 192))
    distance = np.hypot(rows - 95, columns - 97)
    light = cv2.GaussianBlur(np.where(distance < 30, 100, 0.01), (5, 5), 0.7)
    s0 = learned(planes_of(light), Noise(), False, RUNNER)[0] / 2
    assert s0[:, distance > 38] == pytest.approx(0.01, rel=0.25)
    assert s0[:, distance < 24] == pytest.approx(100, rel=0.25)
    assert s0[:, distance > 50] == pytest.approx(0.01, rel=0.05)


def test_tiles_match_one_pass():
    planes = planes_of(TEXTURE)
    tiled, whole = (learned(planes, Noise(), False, RUNNER, tile) for tile in (13, 1000))
    assert tiled == pytest.approx(whole, abs=1e-4)


@pytest.mark.parametrize("electrons", [10_500, 660])
def test_a_frame_reveals_its_noise(electrons):
    smooth = behind_polarizers(0.05 + field(RNG), 0.3, 10)
    mosaic = linearize(frame_of(codes_of(smooth, RNG, electrons=electrons), Options()))
    assert not mosaic.noise_is_known
    assert noise_in(mosaic).electrons_at_white == pytest.approx(electrons, rel=0.15)


def test_merge_uses_no_network_unless_asked(tmp_path, cli):
    folder = bracket(tmp_path / "b", behind_polarizers(TEXTURE / 200, 0.2, 0), [50, 200, 800])
    for options, kind in (((), "bilinear"), (("--demosaic", "Learned"), "learned")):
        assert (
            cli("merge", folder, "-o", tmp_path / "a.exr", "--resolution", "full", *options).status
            == 0
        )
        image = polcam.read_exr(tmp_path / "a.exr")
        assert image.provenance.facts["demosaic"] == f"{kind}, one pixel a photosite"
        assert image.stokes[0].mean() / image.exposure_s == pytest.approx(
            TEXTURE.mean() * 5000, rel=0.01
        )
