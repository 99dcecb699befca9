"""E-LargeVis: a LargeVis layout, extended to new rows by regression."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from skyprint.reduction.graph import neighbour_graph
from skyprint.reduction.largevis import layout
from skyprint.reduction.mapping import Mapping
from skyprint.reduction.regressors import fit_lasso, fit_ridge, fit_svr

NEIGHBOURS, EDGE_SAMPLES_PER_ROW = 150, 2000
# In up to three dimensions a sparser graph keeps more near neighbours, in fewer steps. But it breaks clusters into
# pieces, so it is only for plots that would otherwise be slow.
LARGE_PLOT_ROWS, PLOT_NEIGHBOURS, PLOT_SAMPLES_PER_ROW = 8000, 15, 500
FLOATS = [np.float64, np.float32]

_COUNT = Interval(Integral, 1, None, closed="left")
_POSITIVE = Interval(Real, 0, None, closed="neither")


class ELargeVis(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A scikit-learn transformer. `fit(X)` is the paper's method; `fit(X, y)` guides the graph by class.

    Args:
        n_components: The width of the output.
        n_neighbors: Neighbours of each row in the graph; by default 150, or 15 for a plot of over 8,000 rows.
        perplexity: How many of them carry most of the weight.
        guidance: With `y`, how many times farther apart two rows of different classes count.
        n_edge_samples: Steps of the layout; by default 2,000 for each row, or 500 for such a plot.
        n_negatives: Non-neighbours pushed away at each step.
        repulsion: Their weight (LargeVis's gamma).
        regressor: What maps features to the layout.
        gamma: The width of the SVR's kernel; "scale" is 1 / the total variance of X, times `gamma_factor`.
        gamma_factor: See `gamma`.
        C: The SVR's penalty.
        epsilon: The SVR's tolerance, in a layout scaled to unit variance.
        max_support: The most rows that the SVR is fitted on; its kernel matrix is their square.
        normalize: Whether outputs have unit length, as search wants. Turn it off to draw a 2-D map.
        random_state: The seed.

    Attributes:
        layout_: The centred and scaled layout of the rows that were fitted.
        mapping_: The fitted map, which `transform` applies.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **{name: [_COUNT] for name in ("n_components", "n_negatives", "max_support")},
        **{name: [_POSITIVE] for name in ("perplexity", "guidance", "repulsion", "gamma_factor", "C", "epsilon")},
        **{name: [_COUNT, None] for name in ("n_neighbors", "n_edge_samples")},
        "regressor": [StrOptions({"svr", "ridge", "lasso"})],
        "gamma": [_POSITIVE, StrOptions({"scale"})],
        "normalize": ["boolean"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_components: int = 64,
        *,
        n_neighbors: int | None = None,
        perplexity: float = 50,
        guidance: float = 2,
        n_edge_samples: int | None = None,
        n_negatives: int = 5,
        repulsion: float = 7,
        regressor: Literal["svr", "ridge", "lasso"] = "svr",
        gamma: float | Literal["scale"] = "scale",
        gamma_factor: float = 0.5,
        C: float = 10,
        epsilon: float = 0.05,
        max_support: int = 10_000,
        normalize: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.perplexity = perplexity
        self.guidance = guidance
        self.n_edge_samples = n_edge_samples
        self.n_negatives = n_negatives
        self.repulsion = repulsion
        self.regressor = regressor
        self.gamma = gamma
        self.gamma_factor = gamma_factor
        self.C = C
        self.epsilon = epsilon
        self.max_support = max_support
        self.normalize = normalize
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, variants: Iterable[ArrayLike] = ()) -> Self:
        """Each of `variants` is another version of X, row for row, such as the features of the turned images.

        The map learns to send a row's variants to its own place, as far as `max_support` has room for them.
        """
        rows, self.layout_, rng = self._lay_out(X, y)
        versions = [rows, *(validate_data(self, variant, dtype=FLOATS, reset=False) for variant in variants)]
        if any(len(version) != len(rows) for version in versions):
            raise ValueError("Each variant needs one row for each row of X.")
        self.mapping_ = replace(self._fit_mapping(versions, rng), normalize=self.normalize)
        self._n_features_out = self.n_components
        return self

    def lay_out(self, X: ArrayLike, y: ArrayLike | None = None) -> np.ndarray:
        """LargeVis alone: the layout of these rows, with no map for others."""
        return self._lay_out(X, y)[1]

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=FLOATS, reset=False)
        return self.mapping_(rows).astype(rows.dtype)

    def _lay_out(self, X: ArrayLike, y: ArrayLike | None) -> tuple[np.ndarray, np.ndarray, np.random.Generator]:
        self._validate_params()
        if y is None:
            rows, labels = validate_data(self, X, dtype=FLOATS, ensure_min_samples=2), None
        else:
            rows, classes = validate_data(self, X, y, dtype=FLOATS, ensure_min_samples=2)
            labels = np.unique(classes, return_inverse=True)[1]
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        neighbours, steps = NEIGHBOURS, EDGE_SAMPLES_PER_ROW * len(rows)
        if self.n_components <= 3 and len(rows) > LARGE_PLOT_ROWS:
            neighbours, steps = PLOT_NEIGHBOURS, PLOT_SAMPLES_PER_ROW * len(rows)
        graph = neighbour_graph(rows, self.n_neighbors or neighbours, self.perplexity, labels, self.guidance)
        steps = self.n_edge_samples or steps
        positions = layout(graph, self.n_components, steps, self.n_negatives, self.repulsion, rng)
        positions -= positions.mean(axis=0)
        return rows, positions / (positions.std() or 1), rng  # one factor for all outputs keeps the distances

    def _fit_mapping(self, versions: list[np.ndarray], rng: np.random.Generator) -> Mapping:
        count = len(self.layout_)
        if self.regressor != "svr":
            fit = fit_ridge if self.regressor == "ridge" else fit_lasso
            return fit(np.concatenate(versions), np.tile(self.layout_, (len(versions), 1)))
        order = rng.permutation(count)
        used = [np.sort(order[: max(self.max_support - number * count, 0)]) for number in range(len(versions))]
        X = np.concatenate([version[rows] for version, rows in zip(versions, used, strict=True)])
        # scikit-learn's "auto", the paper's choice, ignores the data's scale and fails on unit-length rows.
        gamma = self.gamma_factor / (float(X.var(axis=0).sum()) or 1) if self.gamma == "scale" else self.gamma
        return fit_svr(X, self.layout_[np.concatenate(used)], gamma, self.C, self.epsilon)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
