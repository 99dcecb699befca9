"""From a backbone and its features to a whole retrieval model."""

from dataclasses import dataclass

import numpy as np

from skyprint.console import console
from skyprint.data.reading import Reading
from skyprint.data.saved_model import SavedModel
from skyprint.networks.graphs import add_graphs
from skyprint.networks.scene_net import SceneNet
from skyprint.reduction.elargevis import ELargeVis
from skyprint.reduction.mapping import Mapping
from skyprint.reports.report import Report
from skyprint.reports.retrieval import retrieval_report
from skyprint.retrieval.fitting import Seen
from skyprint.training.shared_features import Viewed
from skyprint.training.speedups import faster_embedder


@dataclass
class RetrievalFit:
    """The callback `FitReducer` describes the settings."""

    reducer: ELargeVis
    guided: bool
    include_validation: bool
    int8: bool

    def __call__(
        self, network: SceneNet, parts: dict[str, Viewed], reading: Reading
    ) -> tuple[SavedModel, dict[str, Report]]:
        """The model, and a report for each part that was held out."""
        train, val = parts["train"], parts["val"]
        saved = reading.add_to(add_graphs(network.add_to(SavedModel("retrieval"))))
        mapping = self._fit(train)
        reports = {"val": retrieval_report(val.mapped(mapping), train.mapped(mapping))}
        usual_length = float(np.median(np.linalg.norm(mapping.unscaled(val.views[0]), axis=1)))

        def add_map_and_cues() -> None:
            cues = self._seen(train).fit_cues(network.widths[-1], self.reducer.layout_, usual_length)
            cues.add_to(mapping.add_to(saved))

        add_map_and_cues()
        if self.int8:  # before the map has seen the validation images
            saved = faster_embedder(saved, train.samples, val.samples)
        if self.include_validation:
            train = Viewed(train.samples + val.samples, np.concatenate([train.views, val.views], axis=1))
            mapping = self._fit(train)
            add_map_and_cues()
        if "test" in parts:
            reports["test"] = retrieval_report(parts["test"].mapped(mapping), train.mapped(mapping))
        saved.provenance["figures"] = {part: report.figures for part, report in reports.items()}
        return saved, reports

    def _fit(self, part: Viewed) -> Mapping:
        console.print(f"reducer: fitting LargeVis and its map to {len(part.samples)} images")
        return self._seen(part).fit_mapping(self.reducer)

    def _seen(self, part: Viewed) -> Seen:
        labels = np.array([sample.label for sample in part.samples])
        return Seen(part.views, labels if self.guided and all(labels) else None)
