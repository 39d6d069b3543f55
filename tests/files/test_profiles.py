import numpy as np
import pytest
from helpers import CELL_A, centre, flat, measured
from planted import bracket, gamma, scene

import polcam
from polcam import Options, PolcamError

CURVE = "version: 1\nresponse:\n  R: &all {%s}\n  G: *all\n  B: *all\n"


def decoded(code, **options):
    return centre(measured(np.full((8, 8), code, np.uint8), **options))[0] / 2


def written(tmp_path, text):
    (tmp_path / "p.yaml").write_text(text)
    return tmp_path / "p.yaml"


def test_shipped_profiles_give_their_published_values():
    assert decoded(51, calib="linear") == pytest.approx(0.2)
    assert decoded(188, calib="sRGB") == pytest.approx(0.502886, abs=1e-5)
    assert decoded(5, calib="srgb") == pytest.approx(5 / 255 / 12.92, rel=1e-4)
    assert decoded(41, calib="srgb", black=41) == pytest.approx(0, abs=1e-7)
    assert decoded(153, calib="ting2021") == pytest.approx([0.31024, 0.306352, 0.313248], abs=1e-5)
    image = measured(np.zeros((8, 8), np.uint8), calib="ting2021")
    assert "do not give radiance" in image.provenance.warnings[0]


def test_a_gamma_is_undone_before_polarization_is_taken(tmp_path):
    codes = np.rint(4095 * (flat(CELL_A) / 1000) ** (1 / 2.2)).astype(np.uint16)
    assert polcam.dolp(centre(measured(codes))) == pytest.approx(0.547, abs=0.002)
    profile = written(tmp_path, CURVE % "coefficients: [0, 1], exponent: 2.2")
    assert polcam.dolp(centre(measured(codes, calib=profile))) == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CURVE % "coefficients: [0, 2.5, -5.5, 4]", "does not rise"),
        (CURVE % "coefficients: [0, nan]", "coefficients"),
        ("version: 2", "upgrade polcam"),
        ("version: 1\nblak: 0.02", "blak"),
        ("version: 1\nblack: 200", "black"),
        ("version: 1\nresponse: {R: {coeff", "not a valid profile"),
        ("", "not a valid profile"),
    ],
)
def test_a_damaged_profile_is_refused(tmp_path, cli, text, cause):
    np.save(tmp_path / "a.npy", np.zeros((8, 8), np.uint8))
    profile, out = written(tmp_path, text), tmp_path / "a.exr"
    ran = cli("reconstruct", tmp_path / "a.npy", "-o", out, "--calib", profile)
    assert (ran.status, out.exists()) == (1, False)
    assert "p.yaml" in ran.err
    assert cause in ran.err


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(PolcamError, match="linear, srgb, ting2021, none"):
        polcam.read_profile("gamma")


def test_another_cameras_profile_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((8, 8), np.uint8))
    (tmp_path / "a.npy.yaml").write_text("version: 1\nserial: 01234567")
    measured(tmp_path / "a.npy", calib=written(tmp_path, "version: 1\nserial: 01234567"))
    with pytest.raises(PolcamError, match="serial 1234567, not 01234567"):
        measured(tmp_path / "a.npy", calib=written(tmp_path, "version: 1\nserial: 1234567"))


def test_a_bracket_that_does_not_follow_its_profile_is_refused(tmp_path):
    folder = bracket(tmp_path / "b", scene(shape=(128, 128)), encode=gamma(0.5))
    with pytest.raises(PolcamError, match=r"follow not the curve of linear\.yaml"):
        polcam.merge(folder, None, Options(calib="linear"))
    assert "gamma of 0.50" in polcam.info(folder)["merge_would_say"][0]


def test_letter_case_yaml_words_and_empty_values_change_nothing(tmp_path):
    clean = polcam.read_plan(written(tmp_path, "kind: snapshot\nmeter: true\nsensor: mono"))
    typed = "Kind: SNAPSHOT\nMETER: Yes\nsensor: Mono\ninterval_s:\nscenes: null"
    assert polcam.read_plan(written(tmp_path, typed)) == clean
    with pytest.raises(PolcamError, match="unknown field `Bits`"):
        polcam.read_plan(written(tmp_path, "Bits: 8\nbits: 12"))
