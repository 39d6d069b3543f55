"""The one training loop. It serves any network, batch source and loss."""

from __future__ import annotations

import io
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import cv2
import msgspec
import torch
from torch.utils.data import DataLoader, Dataset

from polcam.errors import PolcamError, reading
from polcam.files.atomic import write_bytes
from polcam.inference.torch_backend import in_low_precision
from polcam.networks.base import Network
from polcam.progress import Progress
from polcam.training.objective import Objective
from polcam.training.optimizer import Optimizer
from polcam.training.team import Team

Scores = dict[str, dict[str, float]]  # by kind of scene, then by figure


@dataclass(frozen=True)
class Task:
    network: Network
    objective: Objective
    batches: Dataset[Any]  # indexed by step
    validation: Mapping[str, Sequence[Any]]
    inputs: dict[str, Any]  # what else a run must share with one that it resumes


def fit(task: Task, checkpoint: Path, team: Team, progress: Progress) -> Scores:
    """Train `task.network` in place, from `checkpoint` if it exists, and return its last scores."""
    recipe, device = task.objective.recipe, team.device
    network = task.network.to(device)
    optimizer = Optimizer(network, recipe)
    settings = msgspec.to_builtins(recipe) | {"network": recipe.settings()} | task.inputs
    # A run may be lengthened, or watched differently, and still be the same run.
    settings = {k: v for k, v in settings.items() if k not in ("steps", "validation")}
    start = 0
    if state := team.from_leader(lambda: _read(checkpoint, settings)):
        network.load_state_dict(state["network"])
        optimizer.load_state_dict(state["optimizer"])
        start = int(state["step"])
    progress(start, recipe.steps, f"Resuming at step {start}" if start else "")

    def diverged(step: int) -> PolcamError:
        remedy = "This last good checkpoint is kept. Lower the recipe's learning_rate, and go on"
        return PolcamError(checkpoint, f"training diverged at step {step}", remedy)

    def save(step: int) -> None:
        state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
        if not all(tensor.isfinite().all() for tensor in network.state_dict().values()):
            raise diverged(step)
        buffer = io.BytesIO()
        torch.save(state | {"settings": settings, "step": step}, buffer)
        team.from_leader(lambda: write_bytes(checkpoint, buffer.getvalue()))

    save(start)  # an unwritable folder shows now, not hours later
    loader = DataLoader(
        task.batches,
        batch_size=None,
        sampler=range(start, recipe.steps),
        num_workers=recipe.workers,
        prefetch_factor=8 if recipe.workers else None,
        worker_init_fn=_one_thread,
    )
    shared, losses = team.share(network), []
    for step, batch in enumerate(loader, start + 1):
        batch = _moved(batch, device)
        torch.manual_seed(hash((recipe.seed, step, team.rank)))  # for dropout
        with in_low_precision(device):
            output = shared.train()(batch[0])
        loss = task.objective.loss(output, batch)
        losses.append(team.mean(loss))
        if not abs(losses[-1]) < 1e12:
            raise diverged(step)
        optimizer.step(loss, step - 1)
        news = ""
        if step % recipe.validation.every == 0 or step == recipe.steps:
            save(step)
            news = f"step {step}  loss {fmean(losses):.3f}  {_summary(validate(task, device))}"
            losses.clear()
        progress(step, recipe.steps, news)
    return validate(task, device)


def validate(task: Task, device: torch.device) -> Scores:
    scores, network = {}, task.network.eval()
    with torch.no_grad():
        for kind, batches in task.validation.items():
            moved = (_moved(batch, device) for batch in batches)
            rows = [task.objective.figures(network(batch[0]), batch) for batch in moved]
            scores[kind] = {name: round(fmean(row[name] for row in rows), 4) for name in rows[0]}
    return scores


def _summary(scores: Scores) -> str:
    return "gain_db: " + ", ".join(f"{kind} {row['gain_db']:.2f}" for kind, row in scores.items())


def _read(path: Path, settings: dict[str, Any]) -> dict[str, Any] | None:
    if not path.exists():
        return None
    remedy = "Delete it to start again, or name another output"
    try:
        with reading(path):
            state = torch.load(path, map_location="cpu", weights_only=True)
        changed = [key for key, value in settings.items() if state["settings"].get(key) != value]
    except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError) as error:
        raise PolcamError(path, "is a damaged checkpoint", remedy) from error
    # A lower rate is how a run goes on after it has diverged.
    if changed == ["learning_rate"] and settings[changed[0]] < state["settings"][changed[0]]:
        changed = []
    if changed:
        raise PolcamError(path, f"is from a run with other {', '.join(changed)}", remedy)
    return dict(state)


def _moved(batch: Any, device: torch.device) -> Any:
    return type(batch)(*(part.to(device) for part in batch))


def _one_thread(worker: int) -> None:
    cv2.setNumThreads(0)
