"""Why the classifier answered as it did: Grad-CAM, and the non-local block's attention."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from skyprint.aircraft.geometry import transform
from skyprint.aircraft.parts import View, aircraft_view, part_boxes
from skyprint.aircraft.recognizer import Recognition, Recognizer
from skyprint.data.images import ImageSource, read_image
from skyprint.errors import SkyprintError
from skyprint.networks.network import channels_first
from skyprint.networks.nlffnet import LAST_POSITION, NLFFNet


@dataclass(frozen=True)
class Explanation:
    """Each map runs from 0 to 1 and, but for the parts' own, covers the classifier's view."""

    image: np.ndarray
    answer: Recognition
    type: str  # the one that is explained
    layer: str
    view: View
    boxes: np.ndarray
    whole: np.ndarray
    parts: np.ndarray | None  # (5, 6, 6), on one scale; None for a network without parts
    stitched: np.ndarray | None
    point: np.ndarray  # in the view
    attention: np.ndarray | None  # None for a network without the block


def explain(
    recognizer: Recognizer,
    source: ImageSource,
    layer: str = LAST_POSITION,
    point: str | tuple[float, float] = "left_wing",
    aircraft_type: str | None = None,
    network: NLFFNet | None = None,
) -> Explanation:
    """`layer` is a position or a block of the trunk; `point` is a name, or a position in the chip.

    `network` is the recognizer's classifier, if it is loaded already. One thread at a time may use it.
    """
    if not recognizer.types:
        raise SkyprintError("The model was trained without types, so it has no answer to explain.")
    network, image = network or NLFFNet.from_saved(recognizer.saved), read_image(source, recognizer.reading)
    size = network.spec.size
    (answer,) = recognizer.predict(Image.fromarray(image))  # the bands of an array would be chosen again
    aircraft_type = aircraft_type or answer.type
    if aircraft_type not in recognizer.types:
        raise SkyprintError(f"The model has no type {aircraft_type!r}. Use one of {', '.join(recognizer.types)}.")
    view = aircraft_view(image, answer.point_array(), size, network.spec.posture)
    boxes = part_boxes(view.points, size)
    chosen = transform(view.matrix, np.array(answer.points[point] if isinstance(point, str) else point))
    chosen = chosen.clip(0, size - 1) if isinstance(point, str) else chosen
    if not ((chosen >= 0) & (chosen < size)).all():
        raise SkyprintError(f"The point {point} is outside what the classifier sees. Choose one on the aircraft.")

    score, seen = _trace(network, view, boxes, layer, recognizer.types.index(aircraft_type))
    parts = _grad_cam(score, seen["crops"]) if "crops" in seen else None
    attention = None
    if network.non_local is not None:
        column, row = (chosen / size * seen["attended"].shape[-1]).astype(int)
        weights = network.non_local.attention(seen["attended"], row, column)[0].detach()
        attention = _enlarged((weights / weights.max()).cpu().numpy(), size, size)
    whole = _enlarged(_grad_cam(score, seen["layer"])[0], size, size)
    stitched = None if parts is None else stitch(parts, boxes, size)
    return Explanation(image, answer, aircraft_type, layer, view, boxes, whole, parts, stitched, chosen, attention)


def stitch(parts: np.ndarray, boxes: np.ndarray, size: int) -> np.ndarray:
    """Each part's map in its box. Overlaps take the maximum; a sum would make them look important."""
    canvas = np.zeros((3 * size, 3 * size), np.float32)  # boxes may reach past the view
    for heat, (left, top, right, bottom) in zip(parts, boxes.round().astype(int) + size, strict=True):
        region = canvas[top:bottom, left:right]
        np.maximum(region, _enlarged(heat, right - left, bottom - top), out=region)
    return canvas[size:-size, size:-size]


@torch.enable_grad()
def _trace(network: NLFFNet, view: View, boxes: np.ndarray, layer: str, label: int) -> tuple[Tensor, dict[str, Tensor]]:
    """The logit of `label`, and the tensors on the way to it that the maps are made from."""
    seen: dict[str, Tensor] = {}

    def keep(name: str) -> Callable[[nn.Module, object, Tensor], Tensor]:
        # The clone goes on, since the next layer may work in place.
        return lambda _module, _inputs, output: seen.setdefault(name, output).clone()

    with ExitStack() as hooks:
        hooks.enter_context(network.crop.register_forward_hook(keep("crops")))
        if layer != LAST_POSITION:
            hooks.enter_context(_layer(network, layer).register_forward_hook(keep("layer")))
        if network.non_local is not None:
            hooks.enter_context(network.non_local.register_forward_pre_hook(lambda _, x: seen.update(attended=x[0])))
        features = network.features(channels_first(network.as_tensor(view.image[None])))
        seen.setdefault("layer", features)
        return network.decide(network.fuse(features, network.as_tensor(boxes[None])))[0, label], seen


def _layer(network: NLFFNet, name: str) -> nn.Module:
    positions = network.trunk.positions()
    blocks = {block.name: block for block in network.trunk.blocks}
    if name not in positions | blocks:
        raise SkyprintError(
            f"The model has no layer {name!r}. Use one of {', '.join([*positions, LAST_POSITION, *blocks])}."
        )
    return network.trunk.net.get_submodule((positions | blocks)[name].name)


def _grad_cam(score: Tensor, maps: Tensor) -> np.ndarray:
    """(N, C, h, w) -> (N, h, w): the channels, each weighted by the mean gradient of `score` on it."""
    (gradients,) = torch.autograd.grad(score, maps, retain_graph=True)
    heat = (gradients.mean((2, 3), keepdim=True) * maps.detach()).sum(1).relu()
    return (heat / heat.max().clamp(min=1e-20)).cpu().numpy()


def _enlarged(heat: np.ndarray, width: int, height: int) -> np.ndarray:
    return cv2.resize(heat, (width, height), interpolation=cv2.INTER_LINEAR)
