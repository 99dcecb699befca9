"""Any timm or torchvision network, by name, as a module that returns its feature maps from fine to coarse.

A name is timm's (`resnet18.a1_in1k`), torchvision's behind a prefix (`torchvision/alexnet`), or that of a timm
ResNet that is to gain squeeze-and-excitation gates (`se/resnet50.a1_in1k`).
"""

import math
import warnings
from pathlib import Path
from typing import Any

import timm
import torch
import torchvision
from torch import Tensor, nn

from skyprint.errors import SkyprintError, Unavailable
from skyprint.networks.se_resnet import copy_ungated_weights

GATED = "se/"
TORCHVISION = "torchvision/"
PRETRAINED, RANDOM = "pretrained", "random"

Statistics = tuple[tuple[float, ...], tuple[float, ...]]
IMAGENET_STATISTICS: Statistics = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
INCEPTION_STATISTICS: Statistics = (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)


def build_backbone(name: str, size: int, max_stride: int) -> tuple[nn.Module, Statistics]:
    """The network up to `max_stride` with random weights, and the mean and deviation of its input."""
    library_name = name.removeprefix(GATED).removeprefix(TORCHVISION)
    known = (
        library_name in torchvision.models.list_models(torchvision.models)
        if name.startswith(TORCHVISION)
        else timm.is_model(library_name)
    )
    if not known:
        raise SkyprintError(
            f"There is no backbone named {name!r}. Use a name from timm.list_models(), or {TORCHVISION}NAME."
        )
    try:
        return _build(name, size, max_stride, RANDOM)
    except (RuntimeError, TypeError, AssertionError) as error:
        raise SkyprintError(
            f"The backbone {name!r} gives no feature maps for {size} px up to stride {max_stride} ({error}). "
            "Choose another backbone, size or max_stride."
        ) from error


def load_backbone_weights(network: nn.Module, name: str, size: int, max_stride: int, weights: str) -> None:
    """Fill `network` from `weights`: "pretrained", "random" or the path of a file."""
    if weights == RANDOM:
        return
    if weights != PRETRAINED and not Path(weights).is_file():
        raise SkyprintError(f"{weights} does not exist. Set model.weights to a file, {PRETRAINED} or {RANDOM}.")
    try:
        source, _ = _build(name.removeprefix(GATED), size, max_stride, weights)
        if weights != PRETRAINED:
            # timm leaves what a file lacks at its random start, which a second load does not repeat.
            again = _build(name.removeprefix(GATED), size, max_stride, weights)[0].state_dict()
            if missing := [key for key, tensor in source.state_dict().items() if not tensor.equal(again[key])]:
                raise KeyError(f"the file lacks {missing[0]}")
    except Exception as error:  # Hubs, proxies and unpicklers each raise their own kinds.
        reason = str(error).strip().partition("\n")[0][:200]
        raise Unavailable(
            f"The weights of {name} could not be loaded from {weights!r} ({reason}). "
            "Check the connection, or give a file of this network's weights with --model.weights=FILE."
        ) from error
    if name.startswith(GATED):
        copy_ungated_weights(network, source)
    else:
        network.load_state_dict(source.state_dict())


def stride_of(feature_map: Tensor, size: int) -> int:
    """The nearest power of two: unpadded layers, as in AlexNet, make maps slightly smaller."""
    return int(2 ** round(math.log2(size / feature_map.shape[-1])))


def _build(name: str, size: int, max_stride: int, weights: str) -> tuple[nn.Module, Statistics]:
    if name.startswith(TORCHVISION):
        return _from_torchvision(name.removeprefix(TORCHVISION), size, max_stride, weights)
    options: dict[str, Any] = {"features_only": True}
    if name.startswith(GATED):
        name = name.removeprefix(GATED)
        options["block_args"] = {"attn_layer": "se"}
    if getattr(timm.get_pretrained_cfg(name), "fixed_input_size", False):
        options["img_size"] = size
    with torch.device("meta"):  # only to learn the strides
        info = timm.create_model(name, **options).feature_info
    options["out_indices"] = [i for i in info.out_indices if info[i]["reduction"] <= max_stride]
    if not options["out_indices"]:
        raise RuntimeError(f"its first map has stride {info.reduction()[0]}")
    if weights not in (PRETRAINED, RANDOM):
        options["pretrained_cfg_overlay"] = {"file": weights, "custom_load": False}
    network = timm.create_model(name, pretrained=weights != RANDOM, **options)
    return network, (network.pretrained_cfg["mean"], network.pretrained_cfg["std"])


class _Layers(nn.Sequential):
    def forward(self, x: Tensor) -> list[Tensor]:
        last_of_each_width = {}
        for layer in self:
            x = layer(x)
            last_of_each_width[x.shape[-1]] = x
        return list(last_of_each_width.values())


def _from_torchvision(name: str, size: int, max_stride: int, weights: str) -> tuple[nn.Module, Statistics]:
    with warnings.catch_warnings(action="ignore"):  # GoogLeNet warns about its auxiliary heads
        model = torchvision.models.get_model(name, weights="DEFAULT" if weights == PRETRAINED else None)
    if weights not in (PRETRAINED, RANDOM):
        model.load_state_dict(timm.models.load_state_dict(weights))
    layers = _Layers()
    x = torch.zeros(1, 3, size, size)
    for child_name, child in model.eval().named_children():
        if child_name in ("avgpool", "classifier", "fc", "head", "heads"):
            break
        if child is None or child_name.lower().startswith("aux"):
            continue
        for layer in child if type(child) is nn.Sequential else [child]:
            with torch.no_grad():
                x = layer(x)
            if x.ndim != 4 or x.shape[-1] != x.shape[-2]:
                raise RuntimeError("its layers do not pass maps on; timm's version of it does")
            if stride_of(x, size) <= max_stride:
                layers.append(layer)
    return layers.train(), INCEPTION_STATISTICS if hasattr(model, "transform_input") else IMAGENET_STATISTICS
