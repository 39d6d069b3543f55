"""The processes of one run: several under torchrun, else a team of one."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed, nn

from polcam.errors import PolcamError
from polcam.inference.torch_backend import choose_device

T = TypeVar("T")


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    def from_leader(self, work: Callable[[], T]) -> T:
        """Only the first process reads or writes files. All get its answer, or its error."""
        if self.size == 1:
            return work()
        answer: list[Any] = [None]
        try:
            answer = [work() if self.rank == 0 else None]
        except PolcamError as error:
            answer = [error]
        distributed.broadcast_object_list(answer)
        if isinstance(answer[0], PolcamError):
            raise answer[0]
        return answer[0]

    def share(self, network: nn.Module) -> nn.Module:
        """The network with its gradients averaged over the team."""
        return nn.parallel.DistributedDataParallel(network) if self.size > 1 else network

    def mean(self, value: Tensor) -> float:
        value = value.detach().clone()
        if self.size > 1:
            distributed.all_reduce(value)
        return value.item() / self.size


@contextmanager
def joined(device_name: str) -> Iterator[Team]:
    device = choose_device(device_name)
    if not distributed.is_available() or not distributed.is_torchelastic_launched():
        yield Team(device)
        return
    if device.type == "cuda":
        device = choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device)
    elif device.type != "cpu":
        device = torch.device("cpu")  # MPS has no way to share gradients
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Team(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
