"""After a retrieval fit: embed the training set, run LargeVis, fit the SVR map and save the model."""

from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer

from skyprint.reduction.elargevis import ELargeVis
from skyprint.training import tracking
from skyprint.training.retrieval_model import RetrievalFit
from skyprint.training.run_folder import RunFolder
from skyprint.training.shared_features import embed_splits

from .export import best_network


class FitReducer(Callback):
    def __init__(
        self, guided: bool = True, include_validation: bool = True, variants: int = 2, int8: bool = True, **kwargs: Any
    ) -> None:
        """Writes model/ and report/ into the run folder.

        Args:
            guided: Whether the classes guide the neighbour graph.
            include_validation: Whether, once it is scored, the reducer is fitted again with the validation images.
            variants: How many turned or cropped views of each image teach the map what makes no difference.
            int8: Whether a CPU runs the backbone in int8, if that gives the same answers on the validation images.
        """
        self.variants, self.fit = variants, RetrievalFit(ELargeVis(**kwargs), guided, include_validation, int8)
        self.fit.reducer._validate_params()  # now, not after the training

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        folder = RunFolder.of(trainer)
        network, _ = best_network(pl_module, folder)
        data: Any = trainer.datamodule  # type: ignore[attr-defined]
        network.to(trainer.strategy.root_device)
        parts = embed_splits(network, data.splits, trainer.precision_plugin.forward_context, variants=self.variants)
        if not trainer.is_global_zero:
            return  # no collective follows, so nothing can time out while the leader works

        saved, reports = self.fit(network, parts, data.survey.reading)
        saved.save(folder.model, overwrite=True)
        for part, report in reports.items():
            report.write(folder.report / part)
            figures = {f"{part}_{name}": value for name, value in report.figures.items()}
            tracking.publish(trainer, figures, {f"{part}_{name}": p for name, p in report.pictures.items()})
