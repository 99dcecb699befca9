"""Between a ResNet and its SE-ResNet: adding neutral gates, and dropping those that stayed so."""

from collections.abc import Iterator

import torch
from timm.layers import SEModule
from timm.models.resnet import BasicBlock, Bottleneck
from torch import nn


@torch.no_grad()
def copy_ungated_weights(gated: nn.Module, ungated: nn.Module) -> None:
    """Make `gated` compute exactly what `ungated` does, free to learn its gates.

    With its last layer at zero a gate is 0.5 everywhere, which a doubled batch norm before it cancels.
    """
    gated.load_state_dict(gated.state_dict() | ungated.state_dict())
    for _, gate, norm in _gates(gated):
        for parameter in gate.get_submodule("fc2").parameters():
            parameter.zero_()
        for parameter in norm.parameters():
            parameter.mul_(2)


@torch.no_grad()
def fold_idle_gates(network: nn.Module) -> None:
    """For inference: a gate that never learnt is a constant, which the batch norm before it can hold."""
    for block, gate, norm in list(_gates(network)):
        last = gate.get_submodule("fc2")
        if not last.get_parameter("weight").any():
            for parameter in norm.parameters():
                parameter.mul_(last.get_parameter("bias").sigmoid())
            block.se = None  # type: ignore[assignment]


def _gates(network: nn.Module) -> Iterator[tuple[nn.Module, nn.Module, nn.Module]]:
    """Each residual block that has a gate, with the gate and the batch norm before it."""
    for block in network.modules():
        if isinstance(block, BasicBlock | Bottleneck) and isinstance(block.se, SEModule):
            yield block, block.se, block.bn3 if isinstance(block, Bottleneck) else block.bn2
