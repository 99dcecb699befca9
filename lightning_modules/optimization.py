"""The optimiser and its schedule."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Literal

from pytorch_lightning.utilities.types import OptimizerLRSchedulerConfig
from torch import nn, optim

WARM_UP_SHARE = 0.1
CYCLES = 4
CYCLE_FLOOR = 0.1
MOMENTUM = 0.9


@dataclass
class Optimization:
    """
    Args:
        optimizer: AdamW, or SGD with a momentum of 0.9.
        lr: The highest learning rate of new layers.
        trunk_lr: That of pretrained layers. At 0 they are frozen.
        weight_decay: The optimiser's weight decay.
        schedule: "cosine" warms up and then decays; "cyclic" makes four triangles from a tenth of the rate.
    """

    optimizer: Literal["adamw", "sgd"] = "adamw"
    lr: float = 1e-3
    trunk_lr: float = 1e-3
    weight_decay: float = 0.01
    schedule: Literal["cosine", "cyclic", "constant"] = "cosine"

    def build(self, new: list[nn.Parameter], pretrained: list[nn.Parameter], steps: int) -> OptimizerLRSchedulerConfig:
        groups = [{"params": new, "lr": self.lr}, {"params": pretrained, "lr": self.trunk_lr}]
        optimizer = (
            optim.AdamW(groups, weight_decay=self.weight_decay, fused=True)
            if self.optimizer == "adamw"
            else optim.SGD(groups, momentum=MOMENTUM, weight_decay=self.weight_decay)
        )
        scheduler = optim.lr_scheduler.LambdaLR(optimizer, partial(_rate_factor, self.schedule, max(steps, 1)))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}


def _rate_factor(schedule: str, steps: int, step: int) -> float:
    progress = step / steps
    if schedule == "cyclic":
        return 1 - (1 - CYCLE_FLOOR) * abs(2 * (progress * CYCLES % 1) - 1)
    if schedule == "cosine":
        return min((step + 1) / (WARM_UP_SHARE * steps), (1 + math.cos(math.pi * progress)) / 2)
    return 1
