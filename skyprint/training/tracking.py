"""Weights & Biases, which is off unless asked for and never prompts."""

import os
from pathlib import Path
from typing import Any

from PIL import Image
from pytorch_lightning import Trainer
from pytorch_lightning.loggers import WandbLogger

from skyprint.console import console


def project() -> str:
    return os.environ.get("WANDB_PROJECT", "skyprint")


def is_logged_in() -> bool:
    import wandb

    return wandb.login(prompt=False, verify=False)


def wandb_logger(folder: Path, name: str, config: dict[str, Any], offline: bool = False) -> WandbLogger:
    offline = offline or os.environ.get("WANDB_MODE") == "offline"
    if not offline and not is_logged_in():
        console.print("Not logged in to W&B, so this run is offline. `wandb sync` can upload it later.")
        offline = True
    # Not Lightning's `offline`, which sets a variable that W&B has read already.
    mode = {"mode": "offline"} if offline else {}
    return WandbLogger(name=name, save_dir=folder, project=project(), config=config, **mode)  # type: ignore[arg-type]


def publish(trainer: Trainer, figures: dict[str, float], pictures: dict[str, Image.Image]) -> None:
    """Add final figures and pictures to the W&B run, if there is one."""
    for logger in trainer.loggers:
        if isinstance(logger, WandbLogger):
            for name, picture in pictures.items():
                logger.log_image(name, [picture])
            logger.experiment.summary.update(figures)


def finish(trainer: Trainer) -> None:
    """End the run; otherwise the next stage in this process would write into it."""
    for logger in trainer.loggers:
        if isinstance(logger, WandbLogger) and trainer.is_global_zero:
            logger.experiment.finish()
