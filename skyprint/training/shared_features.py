"""The features of a whole data set, with the work shared between ranks."""

from typing import Any

import torch
from torch import Tensor, distributed

from skyprint.data.folders import Sample
from skyprint.data.splits import Splits
from skyprint.networks.scene_net import SceneNet
from skyprint.reports.retrieval import Embedded
from skyprint.retrieval.features import describe, pooled_batches


def embed_splits(network: SceneNet, splits: Splits, shared: bool = True) -> dict[str, Embedded]:
    """The unaugmented features of each part that has images. It calibrates `network` on the training part.

    If the work is `shared`, all ranks must call this together.
    """
    shared = shared and distributed.is_available() and distributed.is_initialized()
    parts = {name: samples for name, samples in vars(splits).items() if samples}
    pooled = {name: (_pool_shared if shared else _pool)(network, samples) for name, samples in parts.items()}
    network.cpu().calibrate(pooled["train"])
    return {name: Embedded(samples, describe(network, pooled[name])) for name, samples in parts.items()}


def _pool(network: SceneNet, samples: list[Sample]) -> Tensor:
    batches = [pooled.cpu() for pooled in pooled_batches(network, [sample.path for sample in samples])]
    return torch.cat([torch.empty(0, sum(network.widths)), *batches])


def _pool_shared(network: SceneNet, samples: list[Sample]) -> Tensor:
    """Uneven slices and no padding, so each image is seen exactly once."""
    rank, ranks = distributed.get_rank(), distributed.get_world_size()
    mine = samples[len(samples) * rank // ranks : len(samples) * (rank + 1) // ranks]
    slices: list[Any] = [None] * ranks
    distributed.all_gather_object(slices, _pool(network, mine))
    return torch.cat(slices)
