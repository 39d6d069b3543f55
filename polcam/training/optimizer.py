"""Muon for the hidden convolutions and AdamW for the rest, on one schedule."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from polcam.training.recipe import Recipe


def _as_matrix(kernel: Tensor) -> Tensor:
    """A view of a channels-last kernel with a row for each output."""
    return kernel.movedim(1, -1).reshape(len(kernel), -1)


class Optimizer:
    """Makes a network channels-last, and steps it. The rate is a function of the step alone."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        self.network, self.recipe = network, recipe
        kernels = [p for p in network.parameters() if p.ndim >= 4]
        for kernel in kernels:
            kernel.data = kernel.data.movedim(1, -1).contiguous().movedim(-1, 1)
        self.kernels = kernels[:-1]
        rest = [p for p in network.parameters() if not any(p is k for k in self.kernels)]
        # torch's Muon takes only matrices; these share the kernels' memory.
        self.matrices = [nn.Parameter(_as_matrix(kernel.data)) for kernel in self.kernels]
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.Muon(
                self.matrices, weight_decay=recipe.weight_decay, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0, fused=True),
        ]

    def step(self, loss: Tensor, step: int) -> None:
        recipe = self.recipe
        self.network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        for matrix, kernel in zip(self.matrices, self.kernels, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        falling = (recipe.steps - step) / max(recipe.cooldown * recipe.steps, 1)
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = recipe.learning_rate * min(
                    (step + 1) / recipe.warmup_steps, 1, falling
                )
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self.parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)
