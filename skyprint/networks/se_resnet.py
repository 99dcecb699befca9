"""Starting an SE-ResNet from the weights of the ResNet without gates."""

import torch
from torch import nn


@torch.no_grad()
def copy_ungated_weights(gated: nn.Module, ungated: nn.Module) -> None:
    """Make `gated` compute exactly what `ungated` does, free to learn its gates.

    With its last layer at zero a gate is 0.5 everywhere, which a doubled batch norm before it cancels.
    """
    gated.load_state_dict(gated.state_dict() | ungated.state_dict())
    for name, gate in gated.named_modules():
        if name.endswith(".se"):
            block = gated.get_submodule(name.removesuffix(".se"))
            norm = block.get_submodule("bn3" if hasattr(block, "bn3") else "bn2")
            for parameter in gate.get_submodule("fc2").parameters():
                parameter.zero_()
            for parameter in norm.parameters():
                parameter.mul_(2)
