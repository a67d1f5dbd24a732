"""The device that this process computes on, and its place among those that `torchrun` started."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import distributed

#: Processes wait for each other while they plan and while they score.
_PATIENCE = timedelta(hours=6)


@dataclass(frozen=True)
class Machine:
    device: torch.device
    dtype: torch.dtype
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    rank: int = 0
    processes: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    @property
    def gpu_bytes(self) -> int:
        if self.device.type != "cuda":
            return 0
        return int(torch.cuda.get_device_properties(self.device).total_memory)

    @property
    def loaders(self) -> int:
        """The processes that prepare batches. On a CPU they would only take the network's cores."""
        share = (os.cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        return min(share // 2, 6) if self.gpu_bytes else 0

    def __str__(self) -> str:
        cpu = f"CPU, threads: {torch.get_num_threads()}"
        device = torch.cuda.get_device_name(self.device) if self.gpu_bytes else cpu
        return f"{self.processes} × {device}, {str(self.dtype).removeprefix('torch.')}"

    def autocast(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16)

    def agreed(self, value: float) -> float:
        """The leader's value."""
        if self.processes == 1:
            return value
        shared = torch.tensor(value, dtype=torch.float64)
        distributed.broadcast(shared, 0)
        return shared.item()

    def total(self, count: int) -> int:
        """The sum over every process."""
        shared = torch.tensor(count)
        if self.processes > 1:
            distributed.all_reduce(shared)
        return int(shared)

    def wait(self) -> None:
        """Until every process has come this far."""
        self.total(0)


def this_machine(rank: int = 0, processes: int = 1) -> Machine:
    if torch.cuda.is_available():
        torch.cuda.set_device(device := torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))))
        fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        device, fast = torch.device("cpu"), torch.cpu._is_avx512_bf16_supported()
    return Machine(device, torch.bfloat16 if fast else torch.float32, rank, processes)


@contextmanager
def joined() -> Iterator[Machine]:
    """This machine, in `torchrun`'s group if there is one."""
    machine = this_machine(int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1)))
    if machine.processes == 1:
        yield machine
        return
    backend = "cpu:gloo,cuda:nccl" if machine.gpu_bytes else "gloo"
    distributed.init_process_group(backend, timeout=_PATIENCE)
    try:
        yield machine
    finally:
        distributed.destroy_process_group()
