import numpy as np
import pytest
import torch
from torch import nn

from polcam.inference.tiling import Runner
from polcam.networks.catalogue import build
from polcam.networks.dsshdr import MaskedConv


def full(method):
    with torch.device("meta"):
        return build(method, {"width": 1.0}).eval()


def shapes(network, kind, channels, side):
    """The output of every layer of this kind, in the order that they run."""
    seen = []
    for layer in network.modules():
        if isinstance(layer, kind):
            layer.register_forward_hook(lambda _, __, output: seen.append(tuple(output.shape[1:])))
    network(torch.zeros(1, channels, side, side, device=next(network.parameters()).device))
    return seen


def millions(network):
    return round(sum(weight.numel() for weight in network.parameters()) / 1e6, 1)


def test_dsshdr_has_the_published_layers():
    network = full("dsshdr")
    down, up = (64, 128, 256, 512, 512, 512, 512), (512, 512, 512, 256, 128, 64, 3)
    expected = [(w, 256 >> k, 256 >> k) for k, w in enumerate(down)]
    expected += [(w, 8 << k, 8 << k) for k, w in enumerate(up)]
    assert shapes(network, nn.Conv2d, 6, 512) == expected
    assert [layer.kernel_size[0] for layer in network.encoders] == [7, 5, 5, 3, 3, 3, 3]
    assert [name for name, _ in network.named_parameters() if "bias" in name] == ["decoders.6.bias"]
    assert millions(network) == 25.8


def test_dsmhdr_has_the_published_layers():
    network = full("dsmhdr")
    widths = (512, 512, 512, 512, 512, 256, 128, 64, 3)
    expected = [(w, min(2 << k, 8), 2 << k, 2 << k) for k, w in enumerate(widths)]
    assert shapes(network, nn.Conv3d | nn.ConvTranspose3d, 3, 512) == 2 * expected
    assert round(millions(network.darker)) == round(millions(network.brighter)) == 174


def test_hdrcnn_has_the_published_layers():
    network = build("hdrcnn", {"width": 1.0}).eval()
    expected = [(w, 2 << k, 2 << k) for k, w in enumerate((512, 512, 256, 128, 64))]
    assert shapes(network, nn.ConvTranspose2d, 3, 32) == expected
    assert millions(network.blocks) == 14.7  # VGG16's convolutions
    assert millions(network) == 29.4


def test_a_mask_passes_on_the_share_of_weight_that_rests_on_sound_features():
    layer = MaskedConv(2, 1, 1, bias=False)
    layer.weight.data = torch.tensor([3.0, -1.0]).reshape(1, 2, 1, 1)
    x, mask = layer.masked(
        torch.full((1, 2, 1, 1), 2.0), torch.tensor([0.0, 1]).reshape(1, 2, 1, 1)
    )
    assert (x.item(), mask.item()) == pytest.approx((-2, 0.25))
    assert not mask.requires_grad


@pytest.mark.parametrize(("method", "channels"), [("dsshdr", 6), ("hdrcnn", 3)])
def test_tiles_match_one_pass(method, channels):
    torch.manual_seed(0)
    network = build(method, {"width": 1 / 16}).eval().requires_grad_(False)
    runner = Runner(
        lambda x: network(torch.from_numpy(x)[None])[0].numpy(), network.stride, network.reach
    )
    features = np.random.default_rng(0).random((channels, 32, 1536), np.float32)
    wanted = np.zeros((32, 1536), bool)
    wanted[:, 760:770] = True
    ((window, part),) = runner.run(lambda w: features[:, w[0], w[1]], wanted, 2000)
    ((_, whole),) = runner.run(lambda w: features[:, w[0], w[1]], wanted | True, 2000)
    assert part == pytest.approx(whole[:, window[0], window[1]], abs=1e-4)
