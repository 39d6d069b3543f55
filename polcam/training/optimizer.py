"""Muon or SOAP for the convolutions and AdamW for the rest, on one schedule."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from polcam.networks.base import Network
from polcam.training.recipe import Recipe


def _as_matrix(kernel: Tensor) -> Tensor:
    """A view of a channels-last kernel with a row for each output."""
    return kernel.movedim(1, -1).reshape(len(kernel), -1)


def _groups(parameters: Mapping[str, Tensor], network: Network) -> list[dict[str, Any]]:
    shares = {name: network.rate_shares().get(name, 1.0) for name in parameters}
    return [
        {"params": [p for name, p in parameters.items() if shares[name] == share], "share": share}
        for share in sorted(set(shares.values()))
    ]


class Optimizer:
    """Makes a network channels-last, and steps it. The rate is a function of the step alone."""

    def __init__(self, network: Network, recipe: Recipe) -> None:
        self.network, self.recipe = network, recipe
        named = dict(network.named_parameters())
        for kernel in named.values():
            if kernel.ndim >= 4:
                kernel.data = kernel.data.movedim(1, -1).contiguous().movedim(-1, 1)
        if recipe.optimizer == "muon":  # which is not for the layer that gives the output
            names = [name for name, p in named.items() if p.ndim >= 4][:-1]
        else:
            names = [name for name, p in named.items() if p.ndim >= 2]
        self.kernels = [named.pop(name) for name in names]
        # Both take matrices; these share the kernels' memory.
        self.matrices = [nn.Parameter(_as_matrix(kernel.data)) for kernel in self.kernels]
        self.parts: list[torch.optim.Optimizer] = [
            self._for_matrices(_groups(dict(zip(names, self.matrices, strict=True)), network)),
            torch.optim.AdamW(
                _groups(named, network), betas=(0.9, 0.98), weight_decay=0, fused=True
            ),
        ]

    def _for_matrices(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        decay = self.recipe.weight_decay
        if self.recipe.optimizer == "muon":
            return torch.optim.Muon(groups, weight_decay=decay, adjust_lr_fn="match_rms_adamw")
        from pytorch_optimizer import SOAP

        return SOAP(
            groups,
            weight_decay=decay,
            betas=(0.95, 0.99),
            shampoo_beta=0.99,
            precondition_frequency=40,
        )

    def step(self, loss: Tensor, step: int) -> None:
        recipe = self.recipe
        self.network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        for matrix, kernel in zip(self.matrices, self.kernels, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        falling = (recipe.steps - step) / max(recipe.cooldown * recipe.steps, 1)
        rate = recipe.learning_rate * min((step + 1) / recipe.warmup_steps, 1, falling)
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = rate * group["share"]
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self.parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)
