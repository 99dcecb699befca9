"""Saving the best weights as a model that needs no Lightning."""

from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer

from skyprint.data.saved_model import SavedModel
from skyprint.errors import SkyprintError
from skyprint.training import tracking
from skyprint.training.checkpoint_io import read_checkpoint
from skyprint.training.run_folder import RunFolder


class ExportNetwork(Callback):
    """Writes network/ into the run folder."""

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.max_epochs == 0:  # network/ says that the training finished, and this one may not have
            return
        folder = RunFolder.of(trainer)
        network, figures = best_network(pl_module, folder)
        if trainer.is_global_zero:
            saved = SavedModel(network.component, provenance={"figures": figures})
            network.add_to(saved).save(folder.network, overwrite=True)
            tracking.publish(trainer, figures, {})
        trainer.strategy.barrier()  # the next stage reads it on every rank


def best_network(module: LightningModule, folder: RunFolder) -> tuple[Any, dict[str, float]]:
    """The module's network, ready for use, and its validation figures. A fit ends on the last weights."""
    figures = {}
    if folder.best.exists():  # not if the fit was too short to validate
        checkpoint = read_checkpoint(folder.best)
        module.load_state_dict(checkpoint["state_dict"])
        figures = checkpoint["figures"]
    if not all(tensor.isfinite().all() for tensor in module.state_dict().values()):
        raise SkyprintError(f"The training in {folder.path} diverged. Lower model.optimization.lr and trunk_lr.")
    return module.eval().network, figures
