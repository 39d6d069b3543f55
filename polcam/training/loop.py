"""The one training loop. It serves any network, batch source and loss."""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import cv2
import msgspec
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from polcam.errors import PolcamError, reading
from polcam.files.atomic import write_bytes
from polcam.progress import Progress
from polcam.training.optimizer import Optimizer
from polcam.training.recipe import Recipe

Scores = dict[str, dict[str, float]]  # by kind of scene, then by figure


@dataclass(frozen=True)
class Task:
    """What to learn. A batch is a named tuple of tensors whose first is the network's input."""

    network: nn.Module
    batches: Dataset[Any]  # indexed by step
    loss: Callable[[Tensor, Any], Tensor]
    validation: Mapping[str, Sequence[Any]]
    figures: Callable[[Tensor, Any], dict[str, float]]
    data_id: str  # changes when the images do, so that a run cannot resume on others


def fit(
    task: Task, recipe: Recipe, checkpoint: Path, device: torch.device, progress: Progress
) -> Scores:
    """Train `task.network` in place, from `checkpoint` if it exists, and return its last scores."""
    network = task.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = Optimizer(network, recipe)
    settings = msgspec.to_builtins(recipe) | {"images": task.data_id}
    # A run may be lengthened, or watched differently, and still be the same run.
    settings = {k: v for k, v in settings.items() if k not in ("steps", "validation")}
    start = _resume(checkpoint, settings, network, optimizer) if checkpoint.exists() else 0
    progress(start, recipe.steps, f"Resuming at step {start}" if start else "")

    def save(step: int) -> None:
        state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
        buffer = io.BytesIO()
        torch.save(state | {"settings": settings, "step": step}, buffer)
        write_bytes(checkpoint, buffer.getvalue())

    save(start)  # an unwritable folder shows now, not hours later
    bfloat16 = _has_bfloat16(device)
    loader = DataLoader(
        task.batches,
        batch_size=None,
        sampler=range(start, recipe.steps),
        num_workers=recipe.workers,
        prefetch_factor=8 if recipe.workers else None,
        worker_init_fn=_one_thread,
    )
    losses = []
    for step, batch in enumerate(loader, start + 1):
        batch = _moved(batch, device)
        with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
            output = network(batch[0])
        loss = task.loss(output, batch)
        if not loss.isfinite():
            cause = f"training diverged at step {step}"
            raise PolcamError(checkpoint, cause, "Lower the recipe's learning_rate and start again")
        optimizer.step(loss, step - 1)
        losses.append(loss.item())
        news = ""
        if step % recipe.validation.every == 0 or step == recipe.steps:
            save(step)
            news = f"step {step}  loss {fmean(losses):.3f}  {_summary(validate(task, device))}"
            losses.clear()
        progress(step, recipe.steps, news)
    return validate(task, device)


def validate(task: Task, device: torch.device) -> Scores:
    scores = {}
    with torch.no_grad():
        for kind, batches in task.validation.items():
            moved = (_moved(batch, device) for batch in batches)
            rows = [task.figures(task.network(batch[0]), batch) for batch in moved]
            scores[kind] = {name: round(fmean(row[name] for row in rows), 4) for name in rows[0]}
    return scores


def _summary(scores: Scores) -> str:
    """The first figure for each kind of scene."""
    headline = next(iter(next(iter(scores.values()))))
    return f"{headline}: " + ", ".join(
        f"{kind} {row[headline]:.2f}" for kind, row in scores.items()
    )


def _resume(path: Path, settings: dict[str, Any], network: nn.Module, optimizer: Optimizer) -> int:
    remedy = "Delete it to start again, or name another output"
    try:
        with reading(path):
            state = torch.load(path, map_location="cpu", weights_only=True)
        changed = [key for key, value in settings.items() if state["settings"].get(key) != value]
    except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError) as error:
        raise PolcamError(path, "is a damaged checkpoint", remedy) from error
    if changed:
        raise PolcamError(path, f"is from a run with other {', '.join(changed)}", remedy)
    network.load_state_dict(state["network"])
    optimizer.load_state_dict(state["optimizer"])
    return int(state["step"])


def _has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has it: emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def _moved(batch: Any, device: torch.device) -> Any:
    return type(batch)(*(part.to(device) for part in batch))


def _one_thread(worker: int) -> None:
    cv2.setNumThreads(0)
