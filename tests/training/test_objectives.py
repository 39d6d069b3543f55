import os

import numpy as np
import pytest
import torch

from polcam.api.train import OBJECTIVES
from polcam.snapshot import dsmhdr
from polcam.training import vgg
from polcam.training.batches import Batches
from polcam.training.recipe import Crops, Recipe
from polcam.training.sources import load_sources

SOURCES = load_sources(None, 0).training
PERFECT = {
    "dsshdr-mosaic": lambda b: (b.truth / b.solved.clamp(min=1e-3)).clamp(min=1e-3).log(),
    "dsshdr": lambda b: b.truth.log1p(),
    "hdrcnn": lambda b: (b.truth + 1 / 255).log(),
    "dsmhdr": lambda b: (
        (b.truth[:, :, None] * torch.tensor(dsmhdr.TIMES)[:, None, None])
        .clamp(max=1)
        .sqrt()
        .flatten(1, 2)
    ),
}


def batches(method="dsshdr-mosaic", rank=0, **settings):
    recipe = Recipe(method=method, crops=(Crops(size=64, count=2),), **settings)
    return Batches(OBJECTIVES[method](recipe), SOURCES, rank=rank)


def test_a_batch_depends_on_its_step_and_rank_alone():
    used = batches()
    earlier = [used[step] for step in range(6)]
    fresh = batches()[5]
    assert all(torch.equal(a, b) for a, b in zip(earlier[5], fresh, strict=True))
    assert not torch.equal(earlier[4].truth, fresh.truth)
    assert not torch.equal(batches(rank=1)[5].truth, fresh.truth)


@pytest.mark.parametrize("method", PERFECT)
def test_a_loss_is_least_at_the_truth_and_ignores_what_is_unknown(method):
    source = batches(method, perceptual=False)
    batch, loss = source[0], source.objective.loss
    right = PERFECT[method](batch)
    wrong = (right - 0.2).requires_grad_()
    assert loss(right, batch) < min(loss(wrong, batch), loss(right + 0.2, batch)) - 1e-3
    if method == "dsshdr-mosaic":
        batch.truth[0] = torch.nan
    else:
        batch.known[0] = 0
    loss(wrong, batch).backward()
    assert not wrong.grad[0].any()
    assert wrong.grad[1].isfinite().all()
    assert wrong.grad[1].any()


@pytest.mark.parametrize("weights", ["random", "hub"])
def test_each_of_dsshdrs_terms_has_a_gradient(weights):
    if weights == "hub" and not os.environ.get("POLCAM_TEST_HUB"):
        pytest.skip("set POLCAM_TEST_HUB=1 to fetch VGG16, 553 MB, from the Hugging Face hub")
    source = batches("dsshdr", costly_window=16)
    source.objective.features = vgg.pretrained() if weights == "hub" else vgg.Features()
    batch = source[0]
    output = (PERFECT["dsshdr"](batch) - 0.3).requires_grad_()
    terms = source.objective.terms(output, batch)
    assert list(terms) == ["light", "perceptual", "style"]
    for term in terms.values():
        (gradient,) = torch.autograd.grad(term, output, retain_graph=True)
        assert gradient.isfinite().all()
        assert gradient.sum() < 0  # it asks for more light


def test_a_gram_matrix_is_normalised_by_its_features_size():
    features = torch.tensor([[1.0, 2], [3, 4]]).reshape(1, 2, 1, 2)
    assert vgg.gram(features)[0].tolist() == [[1.25, 2.75], [2.75, 6.25]]


def test_hdrcnn_is_trained_through_many_camera_curves():
    objective, angles = batches("hdrcnn").objective, np.full((4, 3, 16, 16), 0.25, np.float32)
    levels = [
        objective.prepare(angles, np.random.default_rng(k)).features.mean() for k in range(40)
    ]
    typical = 1.6 * 0.25**0.9 / (0.25**0.9 + 0.6)
    assert objective.prepare(angles, None).features == pytest.approx(typical)
    assert np.mean(levels) == pytest.approx(typical, abs=0.02)
    assert 0.02 < np.std(levels) < 0.07
