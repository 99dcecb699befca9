"""Where a fit keeps its files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import ModelCheckpoint


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def of(cls, trainer: Trainer) -> Self:
        """All ranks must call this together: Lightning broadcasts the folder."""
        return cls(Path(trainer.log_dir or trainer.default_root_dir))

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def split(self) -> Path:
        return self.path / "split.json"

    @property
    def best(self) -> Path:
        return self.path / "checkpoints" / "best.ckpt"

    @property
    def last(self) -> Path:
        return self.path / "checkpoints" / "last.ckpt"

    @property
    def network(self) -> Path:
        """The best weights as a saved model. It exists once the training has finished."""
        return self.path / "network"

    @property
    def model(self) -> Path:
        """The retrieval model: the network with its reducer."""
        return self.path / "model"

    @property
    def report(self) -> Path:
        return self.path / "report"


def checkpoints() -> list[Callback]:
    # Two callbacks, because a monitored one stops refreshing last.ckpt when the loss stops improving.
    return [
        ModelCheckpoint(filename="best", monitor="val_loss", save_weights_only=True, enable_version_counter=False),
        ModelCheckpoint(filename="last", enable_version_counter=False),
    ]
