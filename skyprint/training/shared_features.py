"""The features of a whole data set, with the work shared between ranks."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, distributed

from skyprint.data.batches import map_batches
from skyprint.data.samples import Sample
from skyprint.data.splits import Splits
from skyprint.networks.network import channels_first
from skyprint.networks.scene_net import SceneNet
from skyprint.reduction.mapping import Mapping
from skyprint.reports.retrieval import Embedded
from skyprint.retrieval.views import scene_view, varied_view

Precision = Callable[[], AbstractContextManager[Any]]
Task = tuple[int, tuple[int, Sample]]  # which view, and a sample with its number


class Viewed(NamedTuple):
    samples: list[Sample]
    views: np.ndarray  # features of shape (views, samples, width); the first view is the plain one

    def mapped(self, mapping: Mapping) -> Embedded:
        return Embedded(self.samples, mapping(self.views[0]))


@torch.no_grad()
def embed_splits(
    network: SceneNet, splits: Splits, precision: Precision = nullcontext, shared: bool = True, variants: int = 0
) -> dict[str, Viewed]:
    """The features of each part that has images. It calibrates `network` on the training part's plain views.

    If the work is `shared`, all ranks must call this together.
    """
    pool = _pool_shared if shared and distributed.is_available() and distributed.is_initialized() else _pool
    parts = {name: [s for s in part if s.label or not splits.classes] for name, part in vars(splits).items()}
    pooled = {
        name: pool(network, list(product(range(1 if name == "test" else 1 + variants), enumerate(samples))), precision)
        for name, samples in parts.items()
        if samples
    }
    network.cpu().calibrate(pooled["train"][: len(parts["train"])])
    features = {name: network.normalise(network.standardise(own)).numpy() for name, own in pooled.items()}
    return {name: Viewed(parts[name], f.reshape(-1, len(parts[name]), f.shape[1])) for name, f in features.items()}


def _pool(network: SceneNet, tasks: list[Task], precision: Precision) -> Tensor:
    def view(variant: int, number: int, sample: Sample) -> np.ndarray:
        image, size = sample.read(), network.spec.size
        return (
            varied_view(image, size, np.random.default_rng([variant, number])) if variant else scene_view(image, size)
        )

    def pool(batch: list[Task]) -> list[Tensor]:
        views = np.stack([view(variant, *numbered) for variant, numbered in batch])
        with torch.no_grad(), precision():
            return [network.pool(channels_first(network.as_tensor(views))).cpu()]

    return torch.cat([torch.empty(0, sum(network.widths)), *map_batches(pool, tasks, network.pace, "Embedding")])


def _pool_shared(network: SceneNet, tasks: list[Task], precision: Precision) -> Tensor:
    """Uneven slices and no padding, so each view is seen exactly once."""
    rank, ranks = distributed.get_rank(), distributed.get_world_size()
    mine = tasks[len(tasks) * rank // ranks : len(tasks) * (rank + 1) // ranks]
    slices: list[Any] = [None] * ranks
    distributed.all_gather_object(slices, _pool(network, mine, precision))
    return torch.cat(slices)
