"""A team of the processes that torchrun or srun started, through Lightning's Fabric."""

from datetime import timedelta
from typing import Any

import torch
from lightning_fabric import Fabric
from lightning_fabric.strategies.ddp import DDPStrategy
from torch import distributed

from skyprint.retrieval.team import Team
from skyprint.training.hardware import launched_layout
from skyprint.training.process_group import leave_at_exit

PATIENCE = timedelta(hours=12)  # the others wait while the leader lists an archive, or waits for another writer


class Ranks(Team):
    def __init__(self) -> None:
        # Only small arrays travel, so the group is on the CPU even where the networks are not.
        strategy = DDPStrategy(process_group_backend="gloo", timeout=PATIENCE)
        self.fabric = Fabric(accelerator="cpu", strategy=strategy, **launched_layout())  # type: ignore[arg-type]
        self.fabric.launch()
        leave_at_exit()
        self.rank, self.size = self.fabric.global_rank, self.fabric.world_size
        if gpus := torch.cuda.device_count():
            self.device = f"cuda:{self.fabric.local_rank % gpus}"

    def broadcast[T](self, value: T) -> T:
        return self.fabric.strategy.broadcast(value)

    def gather[T](self, value: T) -> list[T]:
        values: list[Any] = [None] * self.size if self.is_leader else []
        distributed.gather_object(value, values or None)
        return values
