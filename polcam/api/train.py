"""Training a network from a recipe."""

from __future__ import annotations

from pathlib import Path

import msgspec
import torch

from polcam.files.atomic import check_outputs
from polcam.files.documents import read_document
from polcam.files.weights import Description, write_weights
from polcam.inference.export import export_graph
from polcam.inference.torch_backend import choose_device
from polcam.networks.mosaic_unet import MosaicUNet
from polcam.progress import Progress, silent
from polcam.snapshot import encoding
from polcam.training import losses
from polcam.training.batches import SimulatedBatches, validation_batches
from polcam.training.loop import Scores, Task, fit
from polcam.training.recipe import Recipe
from polcam.training.sources import load_sources


def train(
    recipe: str | Path,
    output: str | Path,
    images: str | Path | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Scores:
    """Train on a folder of HDR `images` and on self-made scenes, and write weights to `output`.

    A checkpoint lies beside `output` until the run ends; calling again resumes from it. Returns
    the validation figures for each kind of scene.
    """
    output = Path(output)
    plan = read_document(Path(recipe), Recipe, "training recipe")
    check_outputs([output], [Path(recipe)], ".safetensors")
    target = choose_device(device)
    sources = load_sources(None if images is None else Path(images), plan.validation.held_out)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(plan.seed)
        network = MosaicUNet(plan.network.widths, plan.network.depths)
    task = Task(
        network=network,
        batches=SimulatedBatches(plan, sources.training),
        loss=losses.mosaic_loss,
        validation=validation_batches(plan, sources.validation),
        figures=losses.figures,
        data_id="\n".join(sources.training_names),
    )
    checkpoint = output.with_suffix(".checkpoint")
    scores = fit(task, plan, checkpoint, target, progress)
    description = Description(
        method=plan.method,
        encoding=encoding.VERSION,
        network=msgspec.structs.asdict(plan.network),
        recipe=msgspec.to_builtins(plan),
        trained_on=tuple(sorted(sources.training_names)),
        held_out=tuple(sorted(sources.validation_names)),
        validation=scores,
    )
    examples = (batch.features for batches in task.validation.values() for batch in batches)
    graph = export_graph(network, examples)
    write_weights(
        output, description, graph, {k: v.cpu().numpy() for k, v in network.state_dict().items()}
    )
    checkpoint.unlink()
    return scores
