import numpy as np
import pytest
from helpers import measured
from planted import SHAPE, behind_polarizers, bracket, codes_of

import polcam
from polcam import CalibrationOptions, Options, PolcamError

RNG = np.random.default_rng(5)
SENSOR = {
    "gain": 1 + 0.02 * RNG.choice([-1, 1], (3, 4)),
    "turn_deg": RNG.choice([-1.0, 1.0], (3, 4)),
    "extinction": 100.0,
}
ROWS, COLUMNS = np.indices(SHAPE)
VIGNETTING = np.cos(np.arctan(np.hypot(ROWS - 120, COLUMNS - 170) / 420)) ** 4
ANGLES = (0, 30, 60, 90, 120, 150)


def frame(s0, dolp, aolp_deg, seed=0):
    light = behind_polarizers(s0 * VIGNETTING, dolp, aolp_deg, **SENSOR)
    return codes_of(light, np.random.default_rng(seed), lambda x: 0.02 + 0.98 * x)


def flats(folder, angles=ANGLES, lamp=lambda angle: 0.8, named=lambda angle: angle):
    folder.mkdir()
    for angle in angles:
        np.save(folder / f"flat_{named(angle)}deg.npy", frame(lamp(angle), 1, angle, angle))
    return folder


def calibrated(tmp_path, **options):
    darks = tmp_path / "dark.npy"
    np.save(darks, frame(0, 0, 0))
    options = CalibrationOptions(darks=[darks], white=65520, **options)
    return polcam.calibrate((), tmp_path / "p.yaml", options)


def misses(image, dolp, aolp_deg):
    stokes = image.stokes[:, 32:96, 48:112].mean((1, 2))
    turn = (np.degrees(polcam.aolp(stokes)) - aolp_deg + 90) % 180 - 90
    return np.abs(polcam.dolp(stokes) - dolp).max(), np.abs(turn).max()


@pytest.mark.parametrize(
    ("angles", "lamp"),
    [
        (ANGLES, lambda angle: 0.8),
        ((0, 60, 120), lambda angle: 0.8),
        (ANGLES, lambda angle: 0.7 * (1 + 0.2 * np.cos(np.radians(2 * angle - 40)))),
        (ANGLES, lambda angle: 0.8 - angle / 3000),
    ],
    ids=["steady", "three", "polarized lamp", "fading lamp"],
)
def test_calibration_brings_dolp_within_0_005_and_aolp_within_0_2_degrees(tmp_path, angles, lamp):
    profile = calibrated(tmp_path, polarized=[flats(tmp_path / "flats", angles, lamp)])
    worst_before = 0
    for dolp, aolp in ((0.1, 10), (0.3, 77), (0.6, 135), (0.95, 170)):
        codes = frame(0.9, dolp, aolp)
        after = misses(measured(codes, calib=tmp_path / "p.yaml"), dolp, aolp)
        assert after[0] < 0.005
        assert after[1] < 0.2
        worst_before = max(worst_before, misses(measured(codes, black=1310.4), dolp, aolp)[0])
    assert worst_before > 0.03
    for unit, gains, turns in zip(
        profile.polarizers.each(), SENSOR["gain"], SENSOR["turn_deg"], strict=True
    ):
        assert [p.gain for p in unit] == pytest.approx(gains / gains.mean(), abs=0.002)
        assert [p.turn_deg for p in unit] == pytest.approx(turns, abs=0.1)
        assert [p.extinction for p in unit] == pytest.approx([100] * 4, rel=0.1)


def test_merge_applies_the_polarizers_too(tmp_path):
    np.save(tmp_path / "flat.npy", frame(1, 0, 0))
    calibrated(tmp_path, polarized=[flats(tmp_path / "flats")], flat=tmp_path / "flat.npy")
    light = behind_polarizers(VIGNETTING / 900, 0.4, 50, **SENSOR)
    folder = bracket(tmp_path / "b", light, encode=lambda x: 0.02 + 0.98 * x)
    dolp, aolp = misses(polcam.merge(folder, None, Options(calib=tmp_path / "p.yaml")), 0.4, 50)
    assert dolp < 0.005
    assert aolp < 0.2


def test_an_unpolarized_flat_alone_corrects_gains_and_vignetting(tmp_path):
    np.save(tmp_path / "flat.npy", frame(1.2, 0, 0))
    profile = calibrated(tmp_path, flat=tmp_path / "flat.npy")
    assert "extinction and angles" in profile.left_out
    codes = frame(1.0, 0, 0, seed=1)
    for crop, offset in ((codes, None), (codes[2:66, 250:], (250, 2))):
        stokes = measured(crop, calib=tmp_path / "p.yaml", offset=offset).stokes
        corner, middle = stokes[:, 2:14, -14:-2].mean((1, 2)), stokes.mean((1, 2))
        assert corner[0] == pytest.approx(middle[0], rel=0.004)
        assert middle[0] == pytest.approx(SENSOR["gain"].mean(1), rel=0.005)
        assert polcam.dolp(middle).max() < 0.002
    with pytest.raises(PolcamError, match="only in the region"):
        measured(codes, calib=tmp_path / "p.yaml", offset=(4, 0))


def test_angles_can_be_listed(tmp_path, cli):
    folder = tmp_path / "flats"
    folder.mkdir()
    for number, angle in zip((1, 2, 10, 11), (-45, 0, 45, 90), strict=True):
        np.save(folder / f"{number}.npy", frame(0.8, 1, angle))
    command = ("calibrate", "-o", tmp_path / "p.yaml", "--polarized", folder, "--black", 1310.4)
    assert "has no angle" in cli(*command).err
    assert "3 of them for 4 flats" in cli(*command, "--angles", "0,45,90").err
    assert "extinction 10" in cli(*command, "--angles=-45, 0, 45°, 90deg").out


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"angles": (0, 90)}, "too few"),
        ({"angles": (0, 5, 10, 180)}, "too close"),
        ({"named": lambda angle: -angle}, "the other way"),
        ({"named": lambda angle: angle + 30}, r"\+(29|30|31) degrees"),
        ({"named": lambda angle: {30: 60, 60: 30}.get(angle, angle)}, "do not follow"),
        ({"lamp": lambda angle: 1.5}, "is clipped"),
        ({"lamp": lambda angle: 0.01}, "too dark"),
    ],
)
def test_bad_flats_are_refused(tmp_path, settings, cause):
    with pytest.raises(PolcamError, match=cause):
        calibrated(tmp_path, polarized=[flats(tmp_path / "flats", **settings)])
    assert not (tmp_path / "p.yaml").exists()


def test_a_scene_is_neither_flat_nor_dark(tmp_path):
    path = tmp_path / "scene.npy"
    for codes, option, cause in (
        (frame(0.5 + 0.2 * (COLUMNS // 40 % 2), 0, 0), {"flat": path}, "is uneven"),
        (frame(0.8, 0.3, 0), {"flat": path}, "is polarized"),
        (frame(0.2 * (COLUMNS > 200), 0, 0), {"darks": [path]}, "shows light"),
    ):
        np.save(path, codes)
        with pytest.raises(PolcamError, match=cause):
            polcam.calibrate((), None, CalibrationOptions(**option))
