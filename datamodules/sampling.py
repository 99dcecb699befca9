"""Which sample each rank gets next, and the seed of its augmentation."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from torch.utils.data import Sampler


class Draw(NamedTuple):
    sample: int
    seed: int | None  # None: no augmentation


class TrainingDraws(Sampler[Draw]):
    """Epochs of `length` draws from endlessly reshuffled passes over the samples, dealt out to the ranks.

    Each draw brings its own seed. So no two repeat an augmentation, and what a step sees depends on `seed`
    alone: not on the number of workers or ranks, nor on whether the run was resumed.
    """

    def __init__(self, samples: int, length: int, seed: int, rank: int = 0, ranks: int = 1) -> None:
        self.samples, self.length, self.seed, self.rank, self.ranks = samples, length, seed, rank, ranks
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return self.length // self.ranks

    def __iter__(self) -> Iterator[Draw]:
        first_pass, skipped = divmod(self.epoch * self.length, self.samples)
        passes = range(first_pass, first_pass + (skipped + self.length) // self.samples + 1)
        order = np.concatenate([np.random.default_rng([self.seed, 0, p]).permutation(self.samples) for p in passes])
        seeds = np.random.default_rng([self.seed, 1, self.epoch]).integers(2**32, size=self.length)
        for position in range(self.rank, len(self) * self.ranks, self.ranks):
            yield Draw(int(order[skipped + position]), int(seeds[position]))


def evaluation_draws(samples: int, rank: int = 0, ranks: int = 1) -> list[Draw]:
    """Every sample, padded with repeats so that all ranks take as many steps. The metrics drop the repeats."""
    padded = -(-samples // ranks) * ranks
    return [Draw(position % samples, None) for position in range(rank, padded, ranks)]
