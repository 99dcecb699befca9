"""From the features of training scenes to the map and the cues of a retrieval model."""

from dataclasses import dataclass, replace

import numpy as np

from skyprint.reduction.distances import unit_rows
from skyprint.reduction.elargevis import ELargeVis
from skyprint.reduction.mapping import Mapping
from skyprint.reduction.whitening import class_scatter, view_scatter, whitening
from skyprint.retrieval.cues import Cues

APPEARANCE_WIDTH = 512
# Appearance is damped less than the map's input: it must still tell apart what no training scene shows.
VIEW_DAMPING, CLASS_DAMPING = 0.1, 0.04


@dataclass
class Seen:
    """
    Args:
        views: Features of shape (views, scenes, width). The first view is the plain one, the others are varied.
        labels: The scenes' classes, if they are to guide the fit.
    """

    views: np.ndarray
    labels: np.ndarray | None

    def fit_mapping(self, reducer: ELargeVis) -> Mapping:
        if len(self.views) == 1:
            return reducer.fit(self.views[0], self.labels).mapping_
        matrix = whitening(view_scatter(self.views))
        plain, *variants = (unit_rows(view @ matrix) for view in self.views)
        return replace(reducer.fit(plain, self.labels, variants).mapping_, whitening=matrix)

    def fit_cues(self, last_width: int, layout: np.ndarray, usual_length: float) -> Cues:
        """Appearance is the last stage's alone: the textures of earlier ones say less about what a scene is."""
        last, labels = self.views[..., -last_width:], self.labels
        nuisance = VIEW_DAMPING * view_scatter(last)
        centres = np.zeros((0, layout.shape[1]))
        if labels is not None:
            nuisance += CLASS_DAMPING * class_scatter(last[0], labels)
            centres = unit_rows(np.stack([layout[labels == label].mean(axis=0) for label in np.unique(labels)]))
        # Random axes, since principal ones would favour what the training set shows.
        axes = np.linalg.qr(np.random.default_rng(0).normal(size=(last_width, APPEARANCE_WIDTH)))[0]
        projection = np.pad(whitening(nuisance) @ axes, [(self.views.shape[2] - last_width, 0), (0, 0)])
        return Cues(projection.astype(np.float32), centres.astype(np.float32), usual_length or 1)
