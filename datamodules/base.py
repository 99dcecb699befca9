"""What the DataModules share: splits, sampling and loaders."""

import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader, Dataset

from skyprint.data.batches import cores
from skyprint.data.labels.names import PointNames
from skyprint.data.reading import Reading
from skyprint.data.samples import Sample
from skyprint.data.splits import Splits, split
from skyprint.data.survey import Survey, survey
from skyprint.errors import SkyprintError

from .sampling import Draw, TrainingDraws, evaluation_draws

MOST_WORKERS = 8
# Forked workers share the decoded images. Others each import PyTorch and get a copy, one after the other.
WORKER_START = "fork" if sys.platform == "linux" else None

# From a sample, and a generator if it is to be augmented, to the arrays of its batch.
Prepare = Callable[[Sample, np.random.Generator | None], dict[str, np.ndarray]]


class Samples(Dataset[dict[str, Any]]):
    def __init__(self, samples: list[Sample], classes: list[str], prepare: Prepare) -> None:
        self.samples, self.classes, self.prepare = samples, classes, prepare

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, draw: Draw) -> dict[str, Any]:
        sample = self.samples[draw.sample]
        item = self.prepare(sample, None if draw.seed is None else np.random.default_rng(draw.seed))
        image = torch.tensor(item.pop("image")).permute(2, 0, 1)
        label = self.classes.index(sample.label) if sample.label in self.classes else -1
        return {"index": draw.sample, "image": image, "label": label, **item}


class FolderDataModule(LightningDataModule):
    def __init__(
        self,
        root: str,
        size: int = 128,
        batch_size: int = 16,
        steps_per_epoch: int | None = None,
        val_fraction: float = 0.15,
        test_fraction: float = 0.0,
        bands: list[int] | None = None,
        value_range: list[float] | None = None,
        workers: int | None = None,
        seed: int = 0,
    ) -> None:
        """Labelled images, alone or under train/, val/ and test/.

        Args:
            root: The data folder, or a CSV, COCO or YOLO file in it.
            size: The side of the network's input.
            batch_size: Images in a step, on all devices together.
            steps_per_epoch: Steps between validations; by default one pass over the training images.
            val_fraction: The share of the training images that is held out if there is no val/.
            test_fraction: The share that is held out before that if there is no test/.
            bands: The numbers, from 1, of the red, green and blue bands, for rasters that do not say.
            value_range: The values of black and white in images of more than 8 bits; by default inferred.
            workers: Loader processes for each device; by default none on a CPU, whose cores the network needs.
            seed: Decides the split, the order and the augmentations.
        """
        super().__init__()
        if batch_size < 1:
            raise SkyprintError("Set data.batch_size to at least 1.")
        self.root, self.size, self.seed = Path(root), size, seed
        self.batch_size, self.steps_per_epoch, self.workers = batch_size, steps_per_epoch, workers
        self.val_fraction, self.test_fraction = val_fraction, test_fraction
        self.asked_reading = Reading(bands, value_range)
        self.point_names: PointNames | None = None

    @cached_property
    def survey(self) -> Survey:
        """Every file is read once, to fail before the training rather than during it."""
        found = survey(self.root, self.point_names, self.asked_reading)
        found.problems.raise_errors()
        return found

    @cached_property
    def splits(self) -> Splits:
        return split(self.survey, self.val_fraction, self.test_fraction, self.seed)

    @property
    def classes(self) -> list[str]:
        return self.splits.classes

    def prepare_data(self) -> None:
        self.survey.problems.announce()

    def preparer(self) -> Prepare:
        """Something that pickles without this module, for the workers."""
        raise NotImplementedError

    def samples(self, part: str) -> list[Sample]:
        """Those that this stage can learn from: here, those of a trained class, if there are classes."""
        return [sample for sample in getattr(self.splits, part) if sample.label in self.classes or not self.classes]

    def check_part(self, part: str) -> None:
        if not getattr(self.splits, part):
            raise SkyprintError(f"{self.root} has no {part} part. Add {part}/, or set data.{part}_fraction.")

    def dataset(self, part: str) -> Samples:
        self.check_part(part)
        if not (samples := self.samples(part)):
            raise SkyprintError(f"The {part} part of {self.root} has no labelled images of a trained class. Add some.")
        return Samples(samples, self.classes, self.preparer())

    def train_dataloader(self) -> DataLoader[dict[str, Any]]:
        dataset = self.dataset("train")
        steps = self.steps_per_epoch or -(-len(dataset) // self.batch_size)
        rank, ranks = self._place
        length = steps * self._device_batch_size * ranks
        return self._loader(dataset, TrainingDraws(len(dataset), length, self.seed, rank, ranks))

    def val_dataloader(self) -> DataLoader[dict[str, Any]]:
        return self._evaluation_loader("val")

    def test_dataloader(self) -> DataLoader[dict[str, Any]]:
        return self._evaluation_loader("test")

    @property
    def _place(self) -> tuple[int, int]:
        return (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)

    @property
    def _device_batch_size(self) -> int:
        return max(self.batch_size // self._place[1], 2)  # batch norm needs two

    def _evaluation_loader(self, part: str) -> DataLoader[dict[str, Any]]:
        dataset = self.dataset(part)
        return self._loader(dataset, evaluation_draws(len(dataset), *self._place))

    def _loader(self, dataset: Samples, draws: TrainingDraws | list[Draw]) -> DataLoader[dict[str, Any]]:
        device = self.trainer.strategy.root_device.type if self.trainer else "cpu"
        workers = self.workers
        if workers is None:
            own_cores = cores() // (self.trainer.num_devices if self.trainer else 1)
            workers = 0 if device == "cpu" else min(own_cores, MOST_WORKERS)
        return DataLoader(
            dataset,
            batch_size=self._device_batch_size,
            sampler=draws,
            num_workers=workers,
            multiprocessing_context=WORKER_START if workers else None,
            persistent_workers=workers > 0,
            pin_memory=device == "cuda",
        )
