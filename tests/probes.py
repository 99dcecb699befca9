"""A callback that writes down what each rank saw. Training subprocesses load it by its class path."""

import json
import os
from pathlib import Path

import torch
from pytorch_lightning import Callback

from skyprint.data.saved_model import SavedModel
from skyprint.lightning_modules.losses import ghm_weights
from skyprint.training import shared_features


def note(kind, value):
    if "PROBE_FOLDER" not in os.environ:  # a saved config still names the probe
        return
    with Path(os.environ["PROBE_FOLDER"], f"{os.getpid()}.jsonl").open("a") as file:
        print(json.dumps([kind, value]), file=file)


def recorded(function, kind, describe):
    def wrapper(*arguments, **options):
        note(kind, describe(*arguments))
        return function(*arguments, **options)

    return wrapper


class Probe(Callback):
    def on_fit_start(self, trainer, module):
        # Rank 0 has two easy examples; rank 1 an easy and a hard one.
        logits = torch.tensor([[9.0, 0], [0, 9.0] if trainer.global_rank else [9.0, 0]])
        note("ghm", ghm_weights(logits, torch.zeros(2, dtype=torch.long), 20).tolist())

    def on_train_batch_start(self, trainer, module, batch, index):
        for image in batch["image"]:
            note("image", hash(tuple(image.flatten().tolist())))


if "PROBE_FOLDER" in os.environ:
    SavedModel.save = recorded(SavedModel.save, "saved", lambda _, path, *rest: str(path))
    shared_features._pool = recorded(
        shared_features._pool, "embedded", lambda _, tasks, __: [f"{view} {own.name}" for view, (_, own) in tasks]
    )
