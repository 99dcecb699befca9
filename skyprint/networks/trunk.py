"""The pretrained part of each network."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from skyprint.networks.backbones import GATED, build_backbone, load_backbone_weights, stride_of


class Block(NamedTuple):
    name: str
    stride: int
    channels: int


class Trunk(nn.Module):
    """RGB images from 0 to 255 in, feature maps from fine to coarse out."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, backbone: str, size: int, max_stride: int) -> None:
        super().__init__()
        self.backbone, self.size, self.max_stride = backbone, size, max_stride
        self.net, (mean, deviation) = build_backbone(backbone, size, max_stride)
        self.register_buffer("mean", 255 * torch.tensor(mean).view(3, 1, 1))
        self.register_buffer("deviation", 255 * torch.tensor(deviation).view(3, 1, 1))
        self.blocks: list[Block] = []
        maps = self._probe()
        self.strides = [stride_of(feature_map, size) for feature_map in maps]
        self.channels = [feature_map.shape[1] for feature_map in maps]

    def forward(self, images: Tensor) -> list[Tensor]:
        x = ((images - self.mean) / self.deviation).contiguous(memory_format=torch.channels_last)
        maps = self.net(x)
        if getattr(self.net, "output_fmt", None) == "NHWC":
            return [feature_map.permute(0, 3, 1, 2) for feature_map in maps]
        return list(maps)

    def load_weights(self, weights: str) -> None:
        load_backbone_weights(self.net, self.backbone, self.size, self.max_stride, weights)

    def pretrained_parameters(self) -> list[nn.Parameter]:
        """All but the gates that were added."""
        has_new_gates = self.backbone.startswith(GATED)
        return [p for name, p in self.named_parameters() if not (has_new_gates and ".se." in name)]

    def freeze_unused(self) -> None:
        """Some backbones keep layers past the cut, and DDP fails on a parameter that gets no gradient."""
        parameters = list(self.parameters())
        total = sum(feature_map.sum() for feature_map in self._blank_maps())
        gradients = torch.autograd.grad(total, parameters, allow_unused=True)  # type: ignore[arg-type]
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.requires_grad_(gradient is not None)

    def freeze_before(self, stages: int) -> None:
        """Leave only the last `stages` to learn. No gradient then flows through the rest, which halves the work."""
        if 0 < stages < len(self.strides):
            for block in self.blocks:
                if block.stride <= self.strides[-stages - 1]:
                    self.net.get_submodule(block.name).requires_grad_(False)

    def positions(self) -> dict[str, Block]:
        """The places "stage1" to "stage4", at strides 2 to 16, as far as this backbone has them."""
        # VGG, which starts at full resolution, has each place right after a pooling. Elsewhere the first
        # three end a stage, and the fourth follows the first block of its stage.
        like_vgg = bool(self.blocks) and self.blocks[0].stride == 1
        places = {}
        for stage in range(1, 5):
            if blocks := [block for block in self.blocks if block.stride == 2**stage]:
                places[f"stage{stage}"] = blocks[0 if like_vgg or stage == 4 else -1]
        return places

    @torch.no_grad()
    def _probe(self) -> list[Tensor]:
        """Pass a blank image through, and note the shape that each block gives."""

        def note(name: str, _module: nn.Module, _inputs: object, output: object) -> None:
            if isinstance(output, Tensor) and output.ndim == 4 and output.shape[-1] == output.shape[-2]:
                self.blocks.append(Block(name, stride_of(output, self.size), output.shape[1]))

        hooks = [block.register_forward_hook(partial(note, name)) for name, block in _blocks(self.net)]
        maps = self._blank_maps()
        for hook in hooks:
            hook.remove()
        return maps

    def _blank_maps(self) -> list[Tensor]:
        maps = self.eval()(torch.zeros(1, 3, self.size, self.size))
        self.train()
        return maps


def _blocks(module: nn.Module, prefix: str = "") -> Iterator[tuple[str, nn.Module]]:
    for name, child in module.named_children():
        if type(child) is nn.Sequential:
            yield from _blocks(child, f"{prefix}{name}.")
        else:
            yield prefix + name, child
