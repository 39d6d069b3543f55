from typing import get_args

import cv2
import numpy as np
import OpenEXR
import pytest
from helpers import eight_bit, lamp, save

import polcam
from polcam import Flag, PolcamError, StokesImage
from polcam.options import View


def even(s0=(1, 1, 1), dolp=0.0, aolp_deg=0.0, shape=(40, 200)):
    double = np.radians(2 * aolp_deg)
    parts = np.outer([1, dolp * np.cos(double), dolp * np.sin(double)], s0).astype(np.float32)
    return StokesImage(
        np.tile(parts[:, None, None], (1, *shape, 1)), *np.zeros((2, *shape), np.uint8)
    )


def foreign(path, **channels):
    OpenEXR.File({"type": OpenEXR.scanlineimage}, channels).write(str(path))
    return path


@pytest.mark.parametrize("view", get_args(View))
@pytest.mark.parametrize(
    "codes", [eight_bit(lamp()), np.zeros((2, 2), "u1"), np.full((400, 4), 255, "u1")]
)
def test_every_view_of_any_frame(tmp_path, cli, view, codes):
    ran = cli(
        "preview", save(tmp_path / "a.png", codes), "-o", tmp_path / "b.png", "--view", view.upper()
    )
    assert ran.status == 0
    assert cv2.imread(str(tmp_path / "b.png")).shape[0] >= len(codes) // 2


def test_the_picture_is_balanced_with_neutral_highlights_at_any_scale():
    image = even((0.2, 0.4, 0.16))
    image.stokes[0, :, 150:], image.clipped[:, 150:] = 30, 4
    picture = polcam.preview(image).astype(int)
    assert np.ptp(picture[20, 20]) <= 1
    assert np.ptp(picture[20, 180]) <= 1
    assert 60 < picture[20, 20, 1] < 160 < picture[20, 180, 1]
    dim = StokesImage(image.stokes * 1e-5, image.clipped, image.flags)
    assert np.abs(polcam.preview(dim) - picture).max() <= 1


@pytest.mark.parametrize(
    ("angle", "colour"), [(0, (255, 0, 0)), (60, (0, 255, 0)), (120, (0, 0, 255))]
)
def test_aolp_has_polanalysers_hues_a_legend_and_dim_shadows(angle, colour):
    image = even(dolp=0.5, aolp_deg=angle)
    image.flags[:, :10] = Flag.TOO_DARK
    picture = polcam.preview(image, view="aolp")
    assert picture[20, 50] == pytest.approx(colour, abs=1)
    assert picture[20, 5].max() < 60
    assert picture[46, round(angle / 180 * 200)] == pytest.approx(colour, abs=6)


def test_the_polarizer_follows_malus_and_glare_free_is_its_least():
    image = even(dolp=0.8, aolp_deg=25)
    levels = {
        a: int(polcam.preview(image, view="polarizer", angle_deg=a)[20, 50, 1])
        for a in range(25, 205, 15)
    }
    assert (max(levels, key=levels.get), min(levels, key=levels.get)) == (25, 115)
    assert levels[70] == polcam.preview(image)[20, 50, 1]
    assert levels[115] == polcam.preview(image, view="glare-free")[20, 50, 1]


def test_other_tools_exrs_preview_as_far_as_they_can(tmp_path):
    one = np.ones((40, 200), np.float32)
    rgb = foreign(tmp_path / "rgb.exr", **dict.fromkeys("RGB", 0.5 * one))
    assert (polcam.preview(rgb, view="exposure") == 188).all()
    assert (
        polcam.preview(rgb, view="sheet").size < polcam.preview(even(dolp=0.1), view="sheet").size
    )
    for view, cause in (
        ("dolp", "no polarization"),
        ("glare-free", "no polarization"),
        ("clipping", "what clipped"),
    ):
        with pytest.raises(PolcamError, match=f"rgb.exr: .*{cause}"):
            polcam.preview(rgb, view=view)
    layers = {f"S{k}.{c}": value * one for k, value in enumerate((1, 0, 0.5, 0)) for c in "RGB"}
    mitsuba = polcam.preview(foreign(tmp_path / "stokes.exr", **layers), view="aolp")
    assert (mitsuba == polcam.preview(even(dolp=0.5, aolp_deg=45), view="aolp")).all()


def test_reconstruct_can_write_a_picture_beside_each_exr(tmp_path, cli):
    frame = save(tmp_path / "a.png", eight_bit(lamp()))
    assert cli("reconstruct", frame, "-o", tmp_path / "a.exr", "--preview").status == 0
    assert cv2.imread(str(tmp_path / "a.preview.jpg")).shape == (96, 128, 3)
