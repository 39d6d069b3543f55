import numpy as np
from helpers import flat
from hypothesis import given
from hypothesis import strategies as st

from polcam.sensor import layout


def test_planes_hold_one_angle_of_one_colour():
    planes = layout.split(flat((1, 2, 3, 4), (10, 100, 1000)))
    assert (planes == np.outer([10, 100, 100, 1000], [1, 2, 3, 4])[..., None, None]).all()


@given(st.integers(1, 6), st.integers(1, 6))
def test_join_undoes_split(rows, columns):
    mosaic = np.arange(16 * rows * columns).reshape(4 * rows, 4 * columns)
    assert (layout.join(layout.split(mosaic)) == mosaic).all()


@given(st.integers(2, 9), st.integers(2, 9), st.integers(0, 1), st.integers(0, 1))
def test_padding_continues_the_period(rows, columns, top, left):
    whole = flat((1, 2, 3, 4), (10, 100, 1000), (32, 32))
    crop = whole[2 * top : 2 * (top + rows), 2 * left : 2 * (left + columns)]
    padded, window = layout.whole_periods(crop, (top, left))
    assert padded.shape[0] % 4 == padded.shape[1] % 4 == 0
    assert (padded == whole[: padded.shape[0], : padded.shape[1]]).all()
    assert window == (slice(top, top + rows), slice(left, left + columns))
