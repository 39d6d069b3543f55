import numpy as np
import pytest
from helpers import CELL_A
from hypothesis import given
from hypothesis import strategies as st

from polcam import angles_of, aolp, dolp, stokes_of
from polcam.polarimetry.clipping import solve_clipped


def malus(s0, degree, angle):
    return 0.5 * s0 * (1 + degree * np.cos(2 * angle - 2 * np.radians([0, 45, 90, 135])))


def test_cell_a():
    stokes = stokes_of(np.array(CELL_A))
    assert stokes.tolist() == [1000, 600, 800]
    assert dolp(stokes) == pytest.approx(1)


def test_unsigned_codes_subtract_below_zero():
    assert stokes_of(np.array([200, 0, 800, 0], np.uint16))[1] == -600


@pytest.mark.parametrize(
    ("s1", "s2", "degrees"), [(600, 800, 26.57), (-600, -800, 116.57), (600, -800, 153.43)]
)
def test_angle_in_each_quadrant(s1, s2, degrees):
    assert np.degrees(aolp(np.array([1000.0, s1, s2]))) == pytest.approx(degrees, abs=0.01)


def test_an_angle_just_under_zero_is_not_pi():
    assert aolp(np.array([1, 1, -2e-9], np.float32)) == 0


def test_no_light_has_no_polarization():
    assert dolp(np.zeros(3)) == 0


@given(st.floats(1e-3, 1e4), st.floats(0.05, 1), st.floats(0.01, 3.13))
def test_malus_law_is_inverted(s0, degree, angle):
    stokes = stokes_of(malus(s0, degree, angle))
    assert (stokes[0], dolp(stokes), aolp(stokes)) == pytest.approx((s0, degree, angle), rel=1e-3)
    assert angles_of(stokes) == pytest.approx(malus(s0, degree, angle), abs=1e-5 * s0)


@given(st.floats(0.5, 6), st.floats(0, 1), st.floats(0, np.pi))
def test_solving_is_exact_for_one_clipped_photosite_and_a_bound_for_more(s0, degree, angle):
    truth = malus(s0, degree, angle).reshape(1, 4, 1, 1)
    solved = solve_clipped(truth.clip(0, 1), truth >= 1)
    assert (solved <= truth + 1e-9).all()
    assert (solved[truth < 1] == truth[truth < 1].clip(0)).all()
    if (truth >= 1).sum() == 1:
        assert solved == pytest.approx(truth)
