"""Training a network from a recipe."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path

import msgspec
import torch
from msgspec.structs import replace

from polcam.errors import PolcamError, writing
from polcam.files.atomic import check_outputs
from polcam.files.documents import read_document
from polcam.files.weights import Description, Weights, shipped_weights, write_weights
from polcam.inference.export import export_graph
from polcam.inference.loading import weights_for
from polcam.networks.base import Network
from polcam.networks.catalogue import build
from polcam.options import DEFAULTS, Options
from polcam.progress import Progress, silent
from polcam.training import mosaic, published
from polcam.training import recipe as recipes
from polcam.training.batches import Batches, validation_batches
from polcam.training.captures import load_captures
from polcam.training.demosaicking import DemosaickingObjective
from polcam.training.loop import Scores, Task, fit
from polcam.training.objective import Objective
from polcam.training.recipe import Recipe
from polcam.training.sources import load_sources
from polcam.training.team import joined

OBJECTIVES: dict[str, type[Objective]] = {
    "dsshdr-mosaic": mosaic.MosaicObjective,
    "demosaic": DemosaickingObjective,
    "dsshdr": published.Dsshdr,
    "dsmhdr": published.Dsmhdr,
    "hdrcnn": published.Hdrcnn,
}


def train(
    recipe: str | Path,
    output: str | Path,
    images: str | Path | None = None,
    device: str = "auto",
    progress: Progress = silent,
    captures: Sequence[str | Path] = (),
    start_from: str | Path | None = None,
    options: Options = DEFAULTS,
) -> Scores | None:
    """Train on self-made scenes, a folder of HDR `images` and `captures`, and write weights.

    `captures` are sessions, brackets or frames, read with `options`. `start_from` is a weights file
    to fine-tune, or "shipped". A checkpoint lies beside `output` until the run ends; calling again
    resumes from it. Returns the validation figures for each kind of scene; under torchrun, only
    the first process does.
    """
    output, path = Path(output), Path(recipe)
    plan, start = read_document(path, Recipe, "training recipe"), None
    if start_from is not None:
        shipped = str(start_from).lower() == "shipped"
        start_from = shipped_weights(plan.method) if shipped else Path(start_from)
        start = weights_for(plan.method, OBJECTIVES[plan.method].ENCODING, start_from)
        plan = _with_network_of(start, plan, path)
    check_outputs([output], [path, *map(Path, filter(None, [start_from]))], ".safetensors")
    if captures and plan.method == "demosaic":
        cause = "they hold no truth at full resolution"
        raise PolcamError("--captures", cause, "Train the demosaicker with --images")
    objective = OBJECTIVES[plan.method](plan)
    with writing(output):
        output.parent.mkdir(parents=True, exist_ok=True)
        # Beside the output, as the system's temporary folder may lie in memory.
        scratch = tempfile.TemporaryDirectory(prefix=".polcam-", dir=output.parent)
    with scratch, joined(device) as team, torch.random.fork_rng(devices=[]):
        progress = progress if team.rank == 0 else silent
        torch.manual_seed(plan.seed)
        network = build(plan.method, plan.settings())
        _check_sizes(network, objective, path)
        if start:
            network.load_state_dict({name: torch.tensor(t) for name, t in start.tensors.items()})
        held_out = plan.validation.held_out
        sources = load_sources(None if images is None else Path(images), held_out)
        own = load_captures([*map(Path, captures)], held_out, options, Path(scratch.name), progress)
        task = Task(
            network,
            objective,
            Batches(objective, sources.training, own.training, team.rank),
            validation_batches(objective, sources.validation, own.validation),
            {
                "images": "\n".join(sources.training_names),
                "captures": own.training_names or None,
                "starting weights": start and start.sha256,
            },
        )
        checkpoint = output.with_suffix(".checkpoint")
        scores = fit(task, checkpoint, team, progress)
        if team.rank:
            return None
    seen = {
        *sources.training_names,
        *own.training_names,
        *(start.description.trained_on if start else ()),
    }
    description = Description(
        method=plan.method,
        encoding=objective.ENCODING,
        network=plan.settings(),
        recipe=msgspec.to_builtins(plan),
        started_from=start.sha256 if start else None,
        trained_on=tuple(sorted(seen)),
        held_out=tuple(sorted({*sources.validation_names, *own.validation_names} - seen)),
        validation=scores,
    )
    graph = export_graph(
        network, (batch[0] for batches in task.validation.values() for batch in batches)
    )
    write_weights(
        output, description, graph, {k: v.cpu().numpy() for k, v in network.state_dict().items()}
    )
    checkpoint.unlink()
    return scores


def _with_network_of(start: Weights, plan: Recipe, path: Path) -> Recipe:
    network = msgspec.convert(start.description.network, recipes.Network)
    theirs = network.given()
    for key, value in plan.network.given().items():
        if value != theirs[key]:
            cause = f"its network has {key} {value}, but the starting weights have {theirs[key]}"
            raise PolcamError(path, cause, "Take `network` out of the recipe")
    return replace(plan, network=network)


def _check_sizes(network: Network, objective: Objective, path: Path) -> None:
    plan, multiple = objective.recipe, max(network.stride * objective.PHOTOSITES, 32)
    if any(size % multiple for size in (plan.validation.size, *(c.size for c in plan.crops))):
        cause = f"for this network, its sizes must be multiples of {multiple}"
        raise PolcamError(path, cause, "Change them")
    normalised = any(isinstance(layer, torch.nn.BatchNorm2d) for layer in network.modules())
    if normalised and any(c.count == 1 and c.size == multiple for c in plan.crops):
        raise PolcamError(
            path, "batch normalisation needs two crops of this size", "Raise their count"
        )
