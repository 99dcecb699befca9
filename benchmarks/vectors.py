"""The work on vectors: reduction, layout, search and mAP. Each is warmed up before it is timed."""

import shutil
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from benchmarks.measure import Cost, Row, apart, timed
from benchmarks.workbench import Workbench

if TYPE_CHECKING:
    from skyprint.retrieval.store import Store

CLASSES, MODES, LATENT = 7, 4, 24
QUERIES = 200


def features(count: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Like a network's: overlapping classes of several modes on a curved surface, with noise, at unit length."""
    rng = np.random.default_rng(0)
    modes, lift = rng.normal(size=(CLASSES * MODES, LATENT)), rng.normal(size=(LATENT, width)) / LATENT**0.5
    mode, rows = rng.integers(len(modes), size=count), np.empty((count, width), np.float32)
    for start in range(0, count, 2000):
        own = modes[mode[start : start + 2000]]
        chunk = np.tanh((own + rng.normal(size=own.shape)) @ lift) + 0.3 * rng.standard_normal((len(own), width), "f4")
        rows[start : start + 2000] = chunk / np.linalg.norm(chunk, axis=1, keepdims=True)
    return rows, mode % CLASSES


def reduction(_: Workbench) -> Iterator[Row]:
    (fit, row), (umap_fit, umap_row) = apart(_reduce, "skyprint"), apart(_reduce, "umap")
    yield Row("`ELargeVis.fit`, 2,240 x 2,048 to 64", fit, "supervised umap-learn", umap_fit)
    yield Row("the same", fit, "64 scikit-learn SVRs alone", *apart(_separate_svrs))
    yield Row("`ELargeVis.transform`, one row", row, "umap-learn", umap_row)


def layout(_: Workbench) -> Iterator[Row]:
    (ours,) = apart(_lay_out, "skyprint")
    for peer in ("umap-learn", "openTSNE"):
        yield Row("`ELargeVis.lay_out`, 20,000 x 50 to 2", ours, peer, *apart(_lay_out, peer))


def search(bench: Workbench) -> Iterator[Row]:
    folder = bench.folder / "million"
    shutil.rmtree(folder, ignore_errors=True)
    yield Row("storing and indexing 1,000,000 vectors", apart(_store, folder)[0])
    ours, peer = apart(_search, folder)
    yield Row("one search in 1,000,000 vectors", ours._replace(megabytes=0), "FAISS flat", peer)
    shutil.rmtree(folder)


def growth(_: Workbench) -> Iterator[Row]:
    for count in (10_000, 100_000):
        yield Row(f"`ELargeVis.fit`, {count:,} x 2,048", apart(_fit, count)[0])
    yield Row("mAP, 10,000 x 100,000", apart(_score)[0])


def _reducer(name: str, dimensions: int) -> Any:
    warnings.simplefilter("ignore")
    if name == "skyprint":
        from skyprint import ELargeVis

        return ELargeVis(dimensions)
    if name == "openTSNE":
        from openTSNE import TSNE

        return TSNE(dimensions, n_jobs=-1)
    from umap import UMAP

    return UMAP(n_components=dimensions)


def _reduce(name: str) -> list[Cost]:
    from skyprint.retrieval.scores import average_precisions, mean_average_precision

    (train, test), (known, true) = (np.split(array, [2240]) for array in features(2800, 2048))
    reducer = _reducer(name, 64).fit(train, known)
    seconds = timed(lambda: reducer.fit(train, known), 3)
    precisions = average_precisions(reducer.transform(test), true, reducer.transform(train), known)
    note = f"mAP {mean_average_precision(precisions):.1f}"
    return [Cost(seconds, note=note), Cost(timed(lambda: reducer.transform(test[:1]), 51))]


def _separate_svrs() -> list[Cost]:
    from sklearn.svm import SVR

    rows, labels = features(2240, 2048)
    targets = _reducer("skyprint", 64).lay_out(rows, labels)
    seconds = timed(lambda: [SVR(gamma=0.5, C=10, epsilon=0.05).fit(rows, targets[:, i]) for i in range(2)])
    return [Cost(32 * seconds, note="scaled from 2")]


def _lay_out(name: str) -> list[Cost]:
    from sklearn.neighbors import NearestNeighbors

    rows, reducer, results = features(20_000, 50)[0], _reducer(name, 2), []
    lay_out = getattr(reducer, {"skyprint": "lay_out", "openTSNE": "fit"}.get(name, "fit_transform"))
    if name != "openTSNE":  # which compiles nothing
        lay_out(rows)  # a smaller set would leave some of umap-learn uncompiled
    seconds = timed(lambda: results.append(np.asarray(lay_out(rows))))
    before, after = (NearestNeighbors().fit(x).kneighbors(x[:2000], 16)[1][:, 1:] for x in (rows, results[0]))
    kept = np.mean([np.isin(a, b).mean() for a, b in zip(before, after, strict=True)])
    return [Cost(seconds, note=f"keeps {kept:.1%} of 15 neighbours")]


def vector_store(folder: Path, dimensions: int) -> Store:
    """An index's table, for vectors that come from no image."""
    from skyprint.data.saved_model import SavedModel
    from skyprint.retrieval.fitting import APPEARANCE_WIDTH
    from skyprint.retrieval.location import Folder
    from skyprint.retrieval.store import Store, schema

    Folder(folder).create(SavedModel("retrieval"), schema("none", dimensions, APPEARANCE_WIDTH))
    return Store(Folder(folder))


def put_vectors(store: Store, vectors: np.ndarray, first: int) -> None:
    """Each row's file is its number."""
    names, width = list(map(str, range(first, first + len(vectors)))), store.schema.field("appearance").type.list_size
    columns: dict[str, Any] = {name: [None] * len(vectors) for name in store.schema.names}
    appearances = np.zeros((len(vectors), width), np.float16)
    columns |= {name: [1] * len(vectors) for name in ("x", "y", "width", "height")}
    store.put(columns | {"id": names, "file": names, "vector": vectors, "appearance": appearances})


def _store(folder: Path) -> list[Cost]:
    vectors = features(1_000_000 + QUERIES, 64)[0][QUERIES:]

    def fill() -> None:
        store = vector_store(folder, 64)
        for start in range(0, len(vectors), 50_000):
            put_vectors(store, vectors[start : start + 50_000], start)
        store.speed_up()

    return [Cost(timed(fill))]


def _search(folder: Path) -> list[Cost]:
    import faiss

    from skyprint.retrieval.cues import Cues
    from skyprint.retrieval.location import Folder
    from skyprint.retrieval.searching import Searcher
    from skyprint.retrieval.store import Store

    queries, vectors = np.split(features(1_000_000 + QUERIES, 64)[0], [QUERIES])
    store, flat = Store(Folder(folder)), faiss.IndexFlatL2(64)
    flat.add(vectors)
    searcher = Searcher(store, Cues(np.empty(0), np.empty(0), 1))

    def nearest(query: np.ndarray) -> list[str]:
        """As `Index.nearest` does it."""
        store.refresh()
        return [hit.file for hit in searcher.by_vector(query, 10, None)]

    found = list(map(nearest, queries))
    recall = np.mean(
        [np.isin(true, np.array(own, int)) for true, own in zip(flat.search(queries, 10)[1], found, strict=True)]
    )
    ours = np.median([timed(lambda q=q: nearest(q)) for q in queries])  # type: ignore[misc]
    peer = np.median([timed(lambda q=q: flat.search(q[None], 10)) for q in queries])  # type: ignore[misc]
    return [Cost(float(ours), note=f"recall@10 {recall:.3f}"), Cost(float(peer))]


def _fit(count: int) -> list[Cost]:
    rows, labels = features(count, 2048)
    reducer = _reducer("skyprint", 64).fit(rows[:100], labels[:100])
    return [Cost(timed(lambda: reducer.fit(rows, labels)))]


def _score() -> list[Cost]:
    from skyprint.retrieval.scores import average_precisions

    (queries, gallery), (true, known) = (np.split(array, [10_000]) for array in features(110_000, 64))
    return [Cost(timed(lambda: average_precisions(queries, true, gallery, known)))]
