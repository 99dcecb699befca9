import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.datasets import make_blobs
from sklearn.manifold import LocallyLinearEmbedding, trustworthiness
from sklearn.metrics import average_precision_score
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import check_estimator

from skyprint import ELargeVis
from skyprint.reduction import distances, neighbours
from skyprint.reduction.baselines import LLE, LPP, distance_matrix
from skyprint.reduction.graph import conditional_weights, neighbour_graph
from skyprint.reduction.largevis import AliasTable
from skyprint.reduction.neighbours import nearest_neighbours
from skyprint.reduction.regressors import fit_svr
from skyprint.retrieval.scores import average_precisions, mean_average_precision

X, Y = make_blobs(400, n_features=30, centers=8, cluster_std=9, random_state=0)
TRAIN, TEST = slice(300), slice(300, None)


def held_out_map(transform):
    return mean_average_precision(average_precisions(transform(X[TEST]), Y[TEST], transform(X[TRAIN]), Y[TRAIN]))


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(distances, "CHUNK_ELEMENTS", 3000)


def test_neighbours_are_exact(small_chunks):
    found, _ = nearest_neighbours(X + 1000, 7)
    np.testing.assert_array_equal(np.sort(found), np.sort(cdist(X, X).argsort()[:, 1:8]))


def test_a_large_set_is_searched_by_cells_and_keeps_most_neighbours(monkeypatch):
    rows, _ = make_blobs(4000, n_features=30, centers=25, cluster_std=4, random_state=0)
    exact, _ = nearest_neighbours(rows, 20)
    for name, value in {"LARGEST_EXACT": 100, "CELL_ROWS": 100, "CANDIDATE_ROWS": 600}.items():
        monkeypatch.setattr(neighbours, name, value)
    found, _ = nearest_neighbours(rows, 20)
    assert np.mean([np.isin(a, b).mean() for a, b in zip(exact, found, strict=True)]) > 0.98


def test_weights_have_the_perplexity_asked_for():
    weights = conditional_weights(nearest_neighbours(X, 90)[1], np.full(len(X), 30.0))
    np.testing.assert_allclose(np.exp(-(weights * np.log(weights)).sum(axis=1)), 30, rtol=1e-4)


def test_the_graph_is_symmetric_and_labels_guide_it():
    plain, guided = neighbour_graph(X, 150, 50), neighbour_graph(X, 150, 50, Y, guidance=2)
    assert abs(plain - plain.T).max() == 0 and plain.sum() == pytest.approx(1)
    across = [graph.data[Y[graph.row] != Y[graph.col]].sum() for graph in (plain, guided)]
    assert across[0] > 0.2 and across[1] < 0.01


def test_edges_are_drawn_in_proportion_to_their_weight():
    weights = np.array([0, 1, 2, 10, 0.5, 6.5])
    drawn = AliasTable(weights).draw(200_000, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(drawn) / len(drawn), weights / 20, atol=0.004)


@pytest.mark.parametrize(("gamma", "C"), [(1e-4, 10), (1e-3, 0.3)])
def test_the_svr_map_equals_scikit_learns(small_chunks, gamma, C):
    targets = np.sin(X[TRAIN, :3] / 5)
    expected = [SVR(gamma=gamma, C=C, epsilon=0.1, tol=1e-9).fit(X[TRAIN], y).predict(X[TEST]) for y in targets.T]
    exact = fit_svr(X[TRAIN], targets, gamma, C, epsilon=0.1, tolerance=1e-9)
    np.testing.assert_allclose(exact(X[TEST]), np.transpose(expected), atol=1e-5)  # libsvm's kernel is float32
    np.testing.assert_allclose(fit_svr(X[TRAIN], targets, gamma, C, 0.1)(X[TEST]), exact(X[TEST]), atol=5e-3)


def test_a_2d_layout_keeps_neighbours():
    clusters, _ = make_blobs(500, n_features=20, centers=10, random_state=0)
    assert trustworthiness(clusters, ELargeVis(2, normalize=False).fit_transform(clusters)) > 0.95


@pytest.mark.parametrize("regressor", ["svr", "ridge", "lasso"])
def test_reduction_improves_search_for_new_rows_and_labels_improve_it_further(regressor):
    unguided = held_out_map(ELargeVis(16, regressor=regressor).fit(X[TRAIN]).transform)
    guided = held_out_map(ELargeVis(16, regressor=regressor).fit(X[TRAIN], Y[TRAIN]).transform)
    assert held_out_map(lambda rows: rows) + 5 < unguided < guided - 3


def test_the_scale_of_the_features_does_not_matter():
    reducer = ELargeVis(16).fit(X[TRAIN] / 1e4, Y[TRAIN])
    assert held_out_map(lambda rows: reducer.transform(rows / 1e4)) > 85


def test_a_row_maps_the_same_alone_and_a_seed_repeats():
    rows = X.astype(np.float32)
    reducer = ELargeVis().fit(rows[TRAIN], Y[TRAIN].astype(str))
    batch = reducer.transform(rows[TEST])
    assert batch.shape == (100, 64) and batch.dtype == np.float32
    np.testing.assert_allclose(np.vstack([reducer.transform(row[None]) for row in rows[TEST]]), batch, atol=1e-7)
    np.testing.assert_array_equal(ELargeVis().fit(rows[TRAIN], Y[TRAIN]).transform(rows[TEST]), batch)
    assert not np.allclose(ELargeVis(random_state=1).fit(rows[TRAIN], Y[TRAIN]).transform(rows[TEST]), batch)


@pytest.mark.parametrize("rows", [X[:2], np.ones((10, 4)), np.repeat(X[:3], 20, axis=0)])
def test_tiny_and_repetitive_sets_fit(rows):
    assert np.isfinite(ELargeVis(4).fit_transform(rows)).all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_follows_scikit_learns_conventions():
    results = check_estimator(ELargeVis(2, n_edge_samples=2000), on_fail=None)
    assert len(results) > 30 and [r["check_name"] for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("with_ties", [False, True])
def test_map_equals_scikit_learns(small_chunks, with_ties):
    rows = (X[:, :3] / 10).round() if with_ties else X
    far = cdist(rows[TEST], rows, "sqeuclidean")
    expected = [average_precision_score(Y[TRAIN] == y, -d[TRAIN]) for y, d in zip(Y[TEST], far, strict=True)]
    np.testing.assert_allclose(average_precisions(rows[TEST], Y[TEST], rows[TRAIN], Y[TRAIN]), expected)
    others = ~np.eye(100, dtype=bool)
    expected = [average_precision_score((Y[TEST] == Y[TEST][i])[m], -far[i, TEST][m]) for i, m in enumerate(others)]
    np.testing.assert_allclose(average_precisions(rows[TEST], Y[TEST]), expected)


def test_map_orders_tight_clusters_and_skips_lone_queries():
    rows = np.array([[300], [300.001], [300.01], [300.011], [0]], np.float32)
    assert mean_average_precision(average_precisions(rows, np.array([0, 0, 1, 1, 2]))) == 100


def test_lle_agrees_with_scikit_learn():
    known, new = np.random.default_rng(0).normal(size=(2, 150, 20))
    ours = LLE(4, 12).fit(known).transform(new)
    theirs = LocallyLinearEmbedding(n_neighbors=12, n_components=4, eigen_solver="dense").fit(known).transform(new)
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=1e-6)


def test_lpp_finds_the_direction_that_keeps_neighbours_together():
    rng = np.random.default_rng(0)
    side = rng.integers(2, size=200)
    rows = np.column_stack([rng.normal(0, 5, 200), 4 * side + rng.normal(0, 0.05, 200)])  # PCA would take the first
    assert abs(np.corrcoef(LPP(1, 10).fit(rows).transform(rows)[:, 0], side)[0, 1]) > 0.99


def test_the_spearman_distance_equals_scipys():
    assert distance_matrix("spearman", X[:1], X[1:2])[0, 0] == pytest.approx(1 - spearmanr(X[0], X[1]).statistic)
