import numpy as np
import pytest
from helpers import measured
from planted import (
    EXPOSURES_US,
    behind_polarizers,
    bracket,
    codes_of,
    gamma,
    inverse_of,
    own_colour,
    per_site,
    remarks,
    scene,
    srgb,
    uniform,
    worst_stop,
)

import polcam
from polcam import CalibrationOptions, Flag, Options, PolcamError

LIGHT = scene()
LEVELS = np.geomspace(0.003, 0.98, 12)


def with_black(x):
    return 0.02 + 0.98 * x


def decoded(profile, encode, bits=12):
    """What `reconstruct` makes of even frames at `LEVELS`, (levels, RGB), with white at 1."""
    rng, found = np.random.default_rng(0), []
    for level in LEVELS:
        codes = codes_of(np.full((256, 320), level), rng, encode, bits)
        found.append(
            measured(codes, calib=profile, white=255 if bits == 8 else 65520).stokes[0].mean((0, 1))
            / 2
        )
    return np.array(found)


def test_a_linear_sensor_comes_out_linear(tmp_path):
    folder = bracket(tmp_path / "b", LIGHT, seed=None, encode=lambda x: (200 + 3895 * x) / 4095)
    profile = polcam.calibrate(folder)
    assert {(curve.coefficients, curve.exponent) for curve in profile.response.each()} == {
        ((0, 1), 1)
    }
    assert profile.black * 4095 == pytest.approx(200, abs=0.3)
    assert profile.exposure_offset_us == 0
    assert "noise" in profile.left_out


@pytest.mark.parametrize(
    "encode",
    [
        gamma(0.45),
        srgb,
        inverse_of(0, 0.6, 0.4),
        lambda x: with_black(inverse_of(0, 1.2, -0.9, 0.7)(x)),
        lambda x: x.clip(0) ** per_site(1 / np.array([[1.8], [2.2], [2.5]])),
    ],
)
def test_a_curve_is_followed_into_the_shadows_by_a_single_frame(tmp_path, encode):
    polcam.calibrate(bracket(tmp_path / "b", LIGHT, encode=encode), tmp_path / "p.yaml")
    assert decoded(tmp_path / "p.yaml", encode) / LEVELS[:, None] == pytest.approx(1, abs=0.02)


def test_a_planted_polynomial_comes_back_at_its_own_order_or_the_one_given(tmp_path):
    folder = bracket(tmp_path / "b", LIGHT, encode=inverse_of(0, 0.6, 0.4))
    assert polcam.calibrate(folder).response.G.coefficients == pytest.approx(
        (0, 0.6, 0.4), abs=0.005
    )
    for options in (CalibrationOptions(order=4), CalibrationOptions(order=4, refine_ratios=True)):
        found = polcam.calibrate(folder, None, options).response.G.coefficients
        assert len(found) == 5
        # Left free, the ratios drift a little, which is why they are not by default.
        assert np.polyval(found[::-1], 0.5) == pytest.approx(
            0.4, abs=0.002 + 0.008 * options.refine_ratios
        )


def test_the_same_bracket_gives_the_same_file(tmp_path):
    folder = bracket(tmp_path / "b", LIGHT, encode=gamma(0.6))
    for name in "ab":
        polcam.calibrate(folder, tmp_path / f"{name}.yaml")
    assert (tmp_path / "a.yaml").read_bytes() == (tmp_path / "b.yaml").read_bytes()


def test_movement_and_a_stale_frame_do_not_bend_the_curve(tmp_path):
    def light(k):
        moving = LIGHT.copy()
        moving[40:160, 12 * k : 12 * k + 100] = 1 / 3000
        return moving

    real = np.where(np.arange(17) == 9, 769, EXPOSURES_US)
    profile = polcam.calibrate(bracket(tmp_path / "b", light, real=real, encode=gamma(0.5)))
    assert profile.response.G.exponent == pytest.approx(2, rel=0.005)
    assert profile.response.G.coefficients == (0, 1)
    assert "f9_1153us.npy" in profile.notes[-1]


def test_short_brackets_are_pooled(tmp_path):
    folders = [
        bracket(tmp_path / str(k), scene(k), EXPOSURES_US[k * 5 : k * 5 + 3], encode=gamma(0.7))
        for k in range(3)
    ]
    assert polcam.calibrate(folders).response.R.exponent == pytest.approx(1 / 0.7, rel=0.005)


def test_the_rest_of_the_sensor(tmp_path):
    camera = {"encode": lambda x: 0.03 + 0.9 * x, "electrons": 6000, "read": 4}
    folder = bracket(tmp_path / "b", LIGHT * 0.7, real=EXPOSURES_US + 10, **camera)
    profile = polcam.calibrate(folder, tmp_path / "p.yaml")
    assert profile.black == pytest.approx(0.03, abs=1e-4)
    assert profile.white.each() == pytest.approx([0.93] * 3, abs=5e-4)
    assert profile.exposure_offset_us == pytest.approx(10, abs=0.5)
    # White, which counts 1, lies 0.97 / 0.9 beyond where these 6000 electrons clip.
    assert profile.noise.electrons_at_white == pytest.approx(6000 * 0.97 / 0.9, rel=0.04)
    assert profile.noise.read_electrons == pytest.approx(4, rel=0.12)
    one = measured(folder / "f0_30us.npy", calib=tmp_path / "p.yaml")
    merged = polcam.merge(folder, None, Options(calib=tmp_path / "p.yaml"))
    assert one.exposure_s == pytest.approx(40e-6, rel=0.015)
    assert own_colour(one)[0].sum() == pytest.approx(own_colour(merged)[0].sum(), rel=0.003)
    assert not remarks(merged)
    assert measured(folder / "f16_19705us.npy", calib=tmp_path / "p.yaml").clipped.max() == 4


def test_defects_are_found_and_repaired_from_their_own_kind(tmp_path):
    def spoil(codes, us):
        codes[101, 50] = codes[0, 0] = 65520
        codes[60, 203] = 1310
        codes[130, 131] = min(int(codes[130, 131]) + 0.05 * us, 65520)

    camera = {"encode": with_black, "spoil": spoil}
    light = behind_polarizers(1 / 3000, 0.8, 30) * per_site(np.array([[0.5], [1], [0.2]]))
    folder, profile = bracket(tmp_path / "b", light, **camera), tmp_path / "p.yaml"
    assert set(polcam.calibrate(folder).defects) == {(50, 101), (203, 60)}
    darks = bracket(tmp_path / "darks", 0 * light, [30, 20_000], **camera)
    found = polcam.calibrate(folder, profile, CalibrationOptions(darks=[darks]))
    assert set(found.defects) == {(0, 0), (50, 101), (203, 60), (131, 130)}
    assert found.black == pytest.approx(0.02, abs=3e-5)
    assert found.noise.read_electrons == pytest.approx(2.4, rel=0.05)
    frame = np.load(folder / "f11_2595us.npy")
    crop = measured(frame[98:, 46:], calib=profile, offset=(46, 98))
    assert crop.flags[1, 2] & Flag.DEFECT_REPAIRED
    for image in (
        measured(frame, calib=profile),
        polcam.merge(folder, None, Options(calib=profile)),
        crop,
    ):
        assert not image.clipped.any()
        assert np.abs(polcam.dolp(image.stokes) - 0.8).max() < 0.15
    assert (image.flags & Flag.DEFECT_REPAIRED > 0).sum() < 20
    with pytest.raises(PolcamError, match="Give --offset"):
        measured(frame[96:], calib=profile)


def test_glints_and_stars_are_no_defects(tmp_path):
    light, rng = LIGHT / 10, np.random.default_rng(0)
    for row, column in rng.integers(8, 240, (40, 2)):
        light[row - 1 : row + 2, column - 1 : column + 2] += np.outer(*[[0.3, 1, 0.3]] * 2) / 50
    assert not polcam.calibrate(bracket(tmp_path / "b", light)).defects


def test_white_balance_comes_from_a_grey_region_and_only_on_request(tmp_path, cli):
    tinted = LIGHT * per_site(np.array([[0.5], [1], [0.8]]))
    folder, profile = bracket(tmp_path / "b", tinted), tmp_path / "p.yaml"
    ran = cli(
        "calibrate", folder, "-o", profile, "--grey", "0,0,320,256", "--plot", tmp_path / "p.png"
    )
    assert "response: linear" in ran.out
    assert "polarizers: it takes --polarized flats" in ran.out
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
    assert polcam.read_profile(profile).white_balance == pytest.approx((2, 1, 1.25), rel=0.03)
    assert worst_stop(polcam.merge(folder, None, Options(calib=profile)), tinted) < 0.005
    assert (
        worst_stop(
            polcam.merge(folder, None, Options(calib=profile, white_balance="profile")), LIGHT
        )
        < 0.02
    )
    with pytest.raises(PolcamError, match="has none"):
        polcam.merge(folder, None, Options(white_balance="profile"))
    assert "not inside" in cli("calibrate", folder, "-o", profile, "--grey", "300,0,40,40").err


@pytest.mark.parametrize(
    ("codes", "cause"),
    [
        ({100: 90}, "holds 1 usable frame"),
        ({1: 255, 4: 255}, "wholly clipped"),
        ({1: 0, 4: 1}, "wholly dark"),
        ({1: 90, 4: 90, 16: 90}, "no measurable change"),
    ],
)
def test_nothing_to_fit_writes_nothing(tmp_path, cli, codes, cause):
    ran = cli("calibrate", uniform(tmp_path / "b", codes, np.uint8), "-o", tmp_path / "p.yaml")
    assert (ran.status, (tmp_path / "p.yaml").exists()) == (1, False)
    assert cause in ran.err


def test_a_session_is_calibrated_whole_and_can_name_its_profile(tmp_path, cli):
    session, mock = tmp_path / "s", polcam.Mock(seed=0)
    for kind in ("bracket", "dark", "snapshot"):
        polcam.capture(session, polcam.Plan(kind=kind, region=(0, 1792, 512, 256)), mock)
    assert "describes a capture" in cli("calibrate", session, "-o", session / "session.yaml").err
    profile = polcam.calibrate(session, session / "camera.yaml")
    assert (profile.serial, profile.settings.black) == ("mock", 0.02)
    assert profile.noise.electrons_at_white == pytest.approx(10_500, rel=0.03)
    assert profile.noise.read_electrons == pytest.approx(2.4, rel=0.05)
    with (session / "session.yaml").open("a") as file:
        file.write("profile: camera.yaml\n")
    first = session / "scene_0001"
    for image in (polcam.merge(first), measured(first), measured(next(first.glob("*.raw")))):
        assert image.provenance.facts["profile"].startswith("camera.yaml")
    assert measured(first, calib="None").provenance.facts["profile"] == "none"
    for plan, cause in {
        "gain_db": (6, "a gain of 0 dB"),
        "bits": (8, "12-bit"),
        "black_percent": (5, "black level of 2"),
    }.items():
        (other,) = polcam.capture(
            session, polcam.Plan(region=(0, 0, 64, 64), **{plan: cause[0]}), mock
        )
        for command in (polcam.merge, polcam.reconstruct):
            with pytest.raises(PolcamError, match=f"is for .*{cause[1]}"):
                command(other)
    with pytest.raises(PolcamError, match="one set of settings"):
        polcam.calibrate(session)
