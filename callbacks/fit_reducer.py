"""After a retrieval fit: embed the training set, run LargeVis, fit the SVR map and save the model."""

from typing import Any

import numpy as np
from pytorch_lightning import Callback, LightningModule, Trainer

from skyprint.console import console
from skyprint.data.saved_model import SavedModel
from skyprint.networks.graphs import add_graphs
from skyprint.reduction.elargevis import ELargeVis
from skyprint.reduction.mapping import Mapping
from skyprint.reports.retrieval import Embedded, retrieval_report
from skyprint.retrieval.cues import Cues
from skyprint.training import tracking
from skyprint.training.run_folder import RunFolder
from skyprint.training.shared_features import embed_splits

from .export import best_network


class FitReducer(Callback):
    def __init__(self, guided: bool = True, include_validation: bool = True, **kwargs: Any) -> None:
        """Writes model/ and report/ into the run folder.

        Args:
            guided: Whether the classes guide the neighbour graph.
            include_validation: Whether, once it is scored, the reducer is fitted again with the validation images.
        """
        self.guided, self.include_validation = guided, include_validation
        self.reducer = ELargeVis(**kwargs)
        self.reducer._validate_params()  # now, not after the training

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        folder = RunFolder.of(trainer)
        network, _ = best_network(pl_module, folder)
        data: Any = trainer.datamodule  # type: ignore[attr-defined]
        network.to(trainer.strategy.root_device)
        parts = embed_splits(network, data.splits, trainer.precision_plugin.forward_context)
        if not trainer.is_global_zero:
            return  # no collective follows, so nothing can time out while the leader works

        train, val = parts["train"], parts["val"]
        mapping = self._fit(train)
        reports = {"val": retrieval_report(_mapped(val, mapping), _mapped(train, mapping))}
        usual_length = float(np.median(np.linalg.norm(mapping.unscaled(val.vectors), axis=1)))
        if self.include_validation:
            train = Embedded([*train.samples, *val.samples], np.vstack([train.vectors, val.vectors]))
            mapping = self._fit(train)
        if "test" in parts:
            reports["test"] = retrieval_report(_mapped(parts["test"], mapping), _mapped(train, mapping))

        saved = SavedModel("retrieval", provenance={"figures": {part: r.figures for part, r in reports.items()}})
        cues = Cues.fit(network.widths, self.reducer.layout_, self._guide(train), usual_length)
        for component in (network, mapping, cues, data.survey.reading):
            component.add_to(saved)
        add_graphs(saved).save(folder.model, overwrite=True)
        for part, report in reports.items():
            report.write(folder.report / part)
            figures = {f"{part}_{name}": value for name, value in report.figures.items()}
            tracking.publish(trainer, figures, {f"{part}_{name}": p for name, p in report.pictures.items()})

    def _fit(self, part: Embedded) -> Mapping:
        console.print(f"reducer: fitting LargeVis and its map to {len(part.samples)} images")
        return self.reducer.fit(part.vectors, self._guide(part)).mapping_

    def _guide(self, part: Embedded) -> np.ndarray | None:
        return part.labels if self.guided and all(part.labels) else None


def _mapped(part: Embedded, mapping: Mapping) -> Embedded:
    return Embedded(part.samples, mapping(part.vectors))
