"""The trials of a retrieval experiment. One set of features serves all reducers, and one reduction all distances."""

import hashlib
import json
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from skyprint.data.files import written_whole
from skyprint.errors import SkyprintError
from skyprint.networks.scene_net import SceneNet
from skyprint.reduction.baselines import DISTANCES, METHODS, candidates, distance_matrix
from skyprint.reduction.distances import unit_rows
from skyprint.reduction.elargevis import ELargeVis
from skyprint.reports.retrieval import Embedded, retrieval_figures
from skyprint.training.pipelines import Job
from skyprint.training.recipes import as_overrides
from skyprint.training.shared_features import embed_splits
from skyprint.training.stage import Stage

Vectors = dict[str, np.ndarray]  # by part


class ReducerTrials:
    def __init__(self) -> None:
        self.backbone: tuple[int, dict[str, str]] | None = None

    def prepare(self, job: Job, settings: dict[str, Any]) -> Stage:
        settings = dict(settings)
        self.method, self.distance = settings.pop("method", "largevis"), settings.pop("distance", "euclidean")
        for value, known in ((self.method, METHODS), (self.distance, DISTANCES)):
            if value not in known:
                raise SkyprintError(f"The experiment names {value!r}. Use one of {', '.join(known)}.")
        changes = {k.removeprefix("reducer."): settings.pop(k) for k in list(settings) if k.startswith("reducer.")}
        if (backbone := (job.seed, as_overrides(settings))) != self.backbone:
            self.backbone, self.stage = backbone, job.changed(*backbone).retrieval_stage()
            self.stage.datamodule.check_part("test")
            self.stage.check_all_labelled()
            self.stage.drop_reducer()
        self.reducer = self.stage.settings["reducer"]["init_args"] | {"random_state": job.seed}
        if unknown := changes.keys() - self.reducer.keys():
            raise SkyprintError(f"The experiment names reducer.{min(unknown)}. Use one of {', '.join(self.reducer)}.")
        self.reducer |= changes
        return self.stage

    def train(self) -> None:
        if not self.stage.is_trained:
            self.stage.check_weights()
            self.stage.train()

    def test(self) -> dict[str, float]:
        folder = self.stage.folder.path
        vectors = _cached(folder / "features.npz", self._features)
        if self.method != "none":
            key = hashlib.sha256(json.dumps(self.reducer, sort_keys=True).encode()).hexdigest()[:10]
            vectors = _cached(folder / f"{self.method}-{key}.npz", partial(self._reduce, vectors))
        return self._figures(vectors, "test", self.distance)

    def _features(self) -> Vectors:
        trainer = self.stage.trainer
        network = SceneNet.from_saved(self.stage.network(), str(trainer.strategy.root_device))
        parts = embed_splits(network, self.stage.splits, trainer.precision_plugin.forward_context, shared=False)
        return {name: part.views[0] for name, part in parts.items()}

    def _reduce(self, features: Vectors) -> Vectors:
        """Fit on the training part; where there is a choice of reducers, the validation part makes it."""
        options, train = dict(self.reducer), features["train"]
        del options["include_validation"], options["variants"], options["int8"]
        labels = None
        if options.pop("guided") and self.method in ("largevis", "umap"):
            labels = np.unique([sample.label for sample in self.stage.splits.train], return_inverse=True)[1]
        if self.method == "largevis":
            reducer = ELargeVis(**options).fit(train, labels)
            return {name: reducer.transform(part) for name, part in features.items()}
        reductions = []
        for baseline in candidates(self.method, options["n_components"], train.shape, options["random_state"]):
            with warnings.catch_warnings(action="ignore", category=FutureWarning):  # umap-learn's own plans
                baseline.fit(train, labels)
            reduced = {name: baseline.transform(part) for name, part in features.items()}
            # Centred and normalised, as E-LargeVis's vectors are.
            reductions.append({name: unit_rows(part - reduced["train"].mean(axis=0)) for name, part in reduced.items()})
        return max(reductions, key=lambda vectors: self._figures(vectors, "val", "cosine")["map_gallery"])

    def _figures(self, vectors: Vectors, part: str, distance: str) -> dict[str, float]:
        queries, gallery = (Embedded(getattr(self.stage.splits, name), vectors[name]) for name in (part, "train"))
        return retrieval_figures(queries, gallery, partial(distance_matrix, distance))


def _cached(path: Path, compute: Callable[[], Vectors]) -> Vectors:
    if not path.exists():
        with written_whole(path) as partial_file, partial_file.open("wb") as file:
            np.savez(file, allow_pickle=False, **compute())
    with np.load(path) as saved:
        return dict(saved)
