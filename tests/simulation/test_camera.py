import numpy as np
import pytest
from helpers import CELL_A, flat

from polcam.simulation.camera import VirtualCamera
from polcam.simulation.optics import fresnel
from polcam.simulation.textures import fractal


def uniform(stokes, colour=(1, 1, 1), shape=(256, 256)):
    return np.broadcast_to(np.outer(stokes, colour)[:, None, None], (3, *shape, 3))


def test_the_mosaic_has_the_sensors_layout():
    camera = VirtualCamera(extinction=(np.inf,) * 3)
    codes = camera.shoot(uniform((1, 0.6, 0.8), (1, 0.5, 0.25)), np.random.default_rng(0))
    period = codes.reshape(64, 4, 64, 4).mean((0, 2)) / 4095
    assert period == pytest.approx(flat(CELL_A, (1, 0.5, 0.25), (4, 4)) / 1000, abs=1e-3)


def test_crossed_polarizers_leak_by_their_extinction():
    planes = VirtualCamera().sample(uniform((1, 1, 0)))
    assert planes[:, 0, 0, 0] / planes[:, 2, 0, 0] == pytest.approx([100, 200, 200, 300], rel=1e-3)


@pytest.mark.parametrize(("gain_db", "codes_per_electron"), [(0, 0.38), (12, 0.38 * 3.98)])
def test_photon_transfer_matches_the_measured_sensor(gain_db, codes_per_electron):
    camera, rng = VirtualCamera(gain_db=gain_db, black=0.02), np.random.default_rng(0)
    dark, lit = (camera.record(np.full(200_000, level), rng) for level in (0, 0.2))
    slope = (lit.var() - dark.var()) / (lit.mean() - dark.mean())
    assert slope == pytest.approx(codes_per_electron, rel=0.03)
    assert dark.std() / slope == pytest.approx(2.4, rel=0.08)
    assert dark.mean() == pytest.approx(0.02 * 4095, abs=0.1)


def test_a_sun_stays_at_the_top_code():
    assert (VirtualCamera(bits=8).record(np.full(1000, 1e9), np.random.default_rng(0)) == 255).all()


def test_glass_reflects_four_percent_and_polarizes_fully_at_brewsters_angle():
    reflectance, degree = fresnel(np.cos([0, np.arctan(1.5)]), 1.5)
    assert (reflectance[0], *degree) == pytest.approx((0.04, 0, 1))


def test_noise_fields_have_about_unit_deviation():
    assert 0.6 < fractal(np.random.default_rng(0), (200, 300), 20).std() < 1.2
