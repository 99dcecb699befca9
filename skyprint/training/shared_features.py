"""The features of a whole data set, with the work shared between ranks."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed

from skyprint.data.batches import map_batches
from skyprint.data.samples import Sample
from skyprint.data.splits import Splits
from skyprint.networks.network import channels_first
from skyprint.networks.scene_net import SceneNet
from skyprint.reports.retrieval import Embedded
from skyprint.retrieval.views import scene_view

Precision = Callable[[], AbstractContextManager[Any]]


@torch.no_grad()
def embed_splits(
    network: SceneNet, splits: Splits, precision: Precision = nullcontext, shared: bool = True
) -> dict[str, Embedded]:
    """The unaugmented features of each part that has images. It calibrates `network` on the training part.

    If the work is `shared`, all ranks must call this together.
    """
    pool = _pool_shared if shared and distributed.is_available() and distributed.is_initialized() else pool_samples
    parts = {name: [s for s in part if s.label or not splits.classes] for name, part in vars(splits).items()}
    pooled = {name: pool(network, samples, precision) for name, samples in parts.items() if samples}
    network.cpu().calibrate(pooled["train"])
    return {
        name: Embedded(parts[name], network.normalise(network.standardise(p)).numpy()) for name, p in pooled.items()
    }


def pool_samples(network: SceneNet, samples: list[Sample], precision: Precision) -> Tensor:
    def pool(batch: list[Sample]) -> list[Tensor]:
        views = np.stack([scene_view(sample.read(), network.spec.size) for sample in batch])
        with torch.no_grad(), precision():
            return [network.pool(channels_first(network.as_tensor(views))).cpu()]

    return torch.cat([torch.empty(0, sum(network.widths)), *map_batches(pool, samples, network.pace, "Embedding")])


def _pool_shared(network: SceneNet, samples: list[Sample], precision: Precision) -> Tensor:
    """Uneven slices and no padding, so each image is seen exactly once."""
    rank, ranks = distributed.get_rank(), distributed.get_world_size()
    mine = samples[len(samples) * rank // ranks : len(samples) * (rank + 1) // ranks]
    slices: list[Any] = [None] * ranks
    distributed.all_gather_object(slices, pool_samples(network, mine, precision))
    return torch.cat(slices)
