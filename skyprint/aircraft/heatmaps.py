"""From points to heatmaps and back."""

import torch
from torch import Tensor

from skyprint.networks.pose import HEATMAP_STRIDE


def encode(points: Tensor, side: int, sigma: float) -> Tensor:
    """Points (N, 5, 2) in pixels -> Gaussians (N, 5, side, side) of height 1; zero for a missing point."""
    cell_centres = torch.arange(side, device=points.device) + 0.5
    offsets = cell_centres - points[..., None] / HEATMAP_STRIDE
    along_x, along_y = torch.exp(-(offsets**2) / (2 * sigma**2)).nan_to_num(0).unbind(2)
    return along_y[..., :, None] * along_x[..., None, :]


def decode(heatmaps: Tensor) -> Tensor:
    """(N, 5, side, side) -> each map's peak (N, 5, 2) in pixels, placed between cells by a parabola."""
    side = heatmaps.shape[-1]
    peak = heatmaps.flatten(2).argmax(dim=2, keepdim=True)
    row, column = peak // side, peak % side
    along_x = heatmaps.take_along_dim(row[..., None], dim=2)[:, :, 0]
    along_y = heatmaps.take_along_dim(column[..., None], dim=3)[..., 0]
    return (torch.cat([_vertex(along_x, column), _vertex(along_y, row)], dim=2) + 0.5) * HEATMAP_STRIDE


def _vertex(profile: Tensor, peak: Tensor) -> Tensor:
    middle = peak.clamp(1, profile.shape[-1] - 2)  # a peak on the edge has neighbours on one side only
    before, at, after = (profile.take_along_dim(middle + step, dim=2) for step in (-1, 0, 1))
    curvature = 2 * at - before - after
    vertex = torch.where(curvature > 0, middle + (after - before) / (2 * curvature), peak)
    return vertex.clamp(peak - 0.5, peak + 0.5)
