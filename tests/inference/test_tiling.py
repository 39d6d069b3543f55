import numpy as np
import pytest
import torch

from polcam.inference.tiling import Runner
from polcam.networks.mosaic_unet import MosaicUNet


def assembled(runner, features, wanted, tile):
    result = np.full((16, *wanted.shape), np.nan, np.float32)
    for window, output in runner.run(lambda w: features[:, w[0], w[1]], wanted, tile):
        result[:, window[0], window[1]] = output
    return result


@pytest.mark.parametrize("depths", [(1, 1, 1), (1, 2, 2, 3)])
def test_tiles_match_one_pass(depths):
    torch.manual_seed(0)
    network = MosaicUNet([8] * len(depths), depths)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.15)
    runner = Runner(
        lambda x: network(torch.from_numpy(x)[None])[0].detach().numpy(),
        network.stride,
        network.reach,
    )
    features = np.random.default_rng(0).random((33, 41, 301), np.float32)
    everywhere = np.ones((41, 301), bool)
    whole = assembled(runner, features, everywhere, 1000)
    assert (
        np.abs(assembled(runner, features, everywhere, 37) - whole).max()
        < 1e-5 * np.abs(whole).max()
    )


@pytest.mark.parametrize(("width", "padded"), [(2448, 2464), (1224, 1248), (612, 640)])
def test_sides_are_padded_to_the_stride_and_cropped_back(width, padded):
    seen = []
    runner = Runner(lambda x: seen.append(x.shape) or x, stride=32, reach=0)
    features = np.random.default_rng(0).random((16, 3, width), np.float32)
    assert (assembled(runner, features, np.ones((3, width), bool), 4096) == features).all()
    assert seen == [(16, 32, padded)]


def test_work_is_bounded_and_skips_what_is_not_wanted():
    seen = []
    runner = Runner(lambda x: seen.append(x.shape[1:]) or x, stride=32, reach=100)
    wanted = np.zeros((2500, 2500), bool)
    wanted[640:1280, 640:1920] = True
    list(runner.run(lambda w: wanted[None, w[0], w[1]], wanted))
    assert seen == [(896, 896)] * 2
