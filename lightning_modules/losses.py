"""Losses of the detector and of the classifier."""

import torch
from torch import Tensor, distributed
from torch.nn import functional as F

from skyprint.data.points import HEATMAP_STRIDE


def heatmap_targets(points: Tensor, side: int, sigma: float) -> Tensor:
    """Points (N, 5, 2) in pixels -> Gaussians (N, 5, side, side) of height 1; zero for a missing point."""
    cell_centres = torch.arange(side, device=points.device) + 0.5
    offsets = cell_centres - points[..., None] / HEATMAP_STRIDE
    along_x, along_y = torch.exp(-(offsets**2) / (2 * sigma**2)).nan_to_num(0).unbind(2)
    return along_y[..., :, None] * along_x[..., None, :]


def heatmap_losses(heatmaps: Tensor, targets: Tensor, known: Tensor, kind: str) -> Tensor:
    """Each chip's loss (N,): the mean over those of its points that are `known` (N, 5)."""
    heatmaps, targets = heatmaps.flatten(2), targets.flatten(2)
    if kind == "mse":
        per_point = (heatmaps - targets).square().sum(2)
    else:
        per_point = F.kl_div(heatmaps.log_softmax(2), F.normalize(targets, p=1, dim=2), reduction="none").sum(2)
    return (per_point * known).sum(1) / known.sum(1).clamp(min=1)


def focal_weights(logits: Tensor, labels: Tensor, gamma: float) -> Tensor:
    # Clamped, because a power below 1 has no gradient at zero.
    return _miss(logits, labels).clamp(min=1e-8) ** gamma


@torch.no_grad()
def ghm_weights(logits: Tensor, labels: Tensor, bins: int) -> Tensor:
    """GHM-C: each example counts inversely to how many in the step, on all ranks, are as hard.

    Over the whole step the weights average 1, so the loss starts at the size of the cross-entropy.
    """
    bin_of = (_miss(logits, labels) * bins).long().clamp(0, bins - 1)
    counts = torch.bincount(bin_of, minlength=bins)
    if distributed.is_available() and distributed.is_initialized():
        distributed.all_reduce(counts)
    return counts.sum() / (counts[bin_of] * counts.count_nonzero())


def _miss(logits: Tensor, labels: Tensor) -> Tensor:
    """1 - p(true class), the paper's gradient norm."""
    return 1 - logits.softmax(1).gather(1, labels[:, None])[:, 0]
