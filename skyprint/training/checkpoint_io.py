"""Checkpoints that a kill cannot leave half written, and whose loading runs no code."""

import io
import pickle
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning.plugins import TorchCheckpointIO

from skyprint.data.files import sole_writer, written_whole
from skyprint.errors import SkyprintError


class SafeCheckpointIO(TorchCheckpointIO):
    def save_checkpoint(self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None) -> None:
        buffer = io.BytesIO()
        torch.save(checkpoint, buffer)
        with sole_writer(Path(path).parent), written_whole(Path(path)) as partial:
            partial.write_bytes(buffer.getbuffer())

    def load_checkpoint(self, path: str | Path, *_: Any, **__: Any) -> dict[str, Any]:
        return read_checkpoint(Path(path))


def read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError) as error:
        raise SkyprintError(
            f"{path} is missing, is damaged, or holds more than weights. Remove it to train from the start."
        ) from error
    # Lightning would import the classes that hyperparameters name. Ours are in the config.
    return {key: value for key, value in checkpoint.items() if "hyper_parameters" not in key}
