import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import BRIEF, read_csv, read_data, skyprint
from PIL import Image
from scipy.ndimage import rotate
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from benchmarks.vectors import put_vectors, vector_store
from skyprint import ELargeVis, Embedder, Index
from skyprint.data.saved_model import SavedModel
from skyprint.data.synthetic import write_scenes
from skyprint.reduction.distances import unit_rows
from skyprint.retrieval import searching, store
from skyprint.retrieval.cues import Cues
from skyprint.retrieval.embedder import Embedding
from skyprint.retrieval.fitting import Seen
from skyprint.retrieval.rerank import Candidates
from skyprint.retrieval.scores import average_precisions, mean_average_precision


@pytest.fixture(scope="module")
def embedded(retrieval_model, scenes, tmp_path_factory):
    """Files, labels and vectors, by part."""
    parts = {}
    for part in ("train", "test"):
        out = tmp_path_factory.mktemp("vectors") / "vectors.npz"
        skyprint("embed", retrieval_model, scenes / part, "--out", out)
        saved = np.load(out)
        parts[part] = saved["files"], np.array([Path(f).parent.name for f in saved["files"]]), saved["vectors"]
    return parts


def held_out_map(embedded):
    (_, labels, vectors), (_, gallery_labels, gallery) = embedded["test"], embedded["train"]
    return mean_average_precision(average_precisions(vectors, labels, gallery, gallery_labels))


def test_the_model_finds_held_out_scenes(embedded):
    vectors = embedded["test"][2]
    assert vectors.shape == (35, 64) and vectors.dtype == np.float32
    assert held_out_map(embedded) > 85


def test_the_backbone_itself_learns(retrieval_model, scenes, tmp_path):
    untrained = ["--model.optimization.lr=0", "--model.optimization.trunk_lr=0", "--trainer.max_epochs=1"]
    skyprint("train-retrieval", scenes / "train", "--out", tmp_path / "model", "--recipe=smoke", *untrained)
    write_scenes(tmp_path / "new", per_class=20, classes=7, size=64, seed=2)
    samples, scores = read_data(tmp_path / "new")["train"], []
    for model in (tmp_path / "model", retrieval_model):
        features = Embedder.load(model).features([sample.read() for sample in samples])
        scores.append(mean_average_precision(average_precisions(features, np.array([s.label for s in samples]))))
    assert 100 - scores[1] < (100 - scores[0]) / 2
    (before,), (after,) = (Path(f"{model}.run").glob("*/network") for model in (tmp_path / "model", retrieval_model))
    before, after = (SavedModel.load(network, "backbone") for network in (before, after))
    gates = [name for name in after.arrays if name.endswith("se.fc2.weight")]
    assert gates and not any(np.allclose(after.arrays[name], before.arrays[name]) for name in gates)


def test_an_image_embeds_the_same_alone(retrieval_model, embedded):
    files, _, vectors = embedded["test"]
    np.testing.assert_allclose(Embedder.load(retrieval_model).embed(files[20]), vectors[20:21], atol=1e-4)


def test_search_ranks_the_whole_index_exactly(retrieval_model, scenes, embedded, tmp_path):
    model = shutil.copytree(retrieval_model, tmp_path / "model")
    skyprint("index", model, scenes / "train", "--out", tmp_path / "index")
    shutil.rmtree(model)  # the index holds what it needs, and can be moved
    index = (tmp_path / "index").rename(tmp_path / "moved")
    skyprint("search", index, scenes / "test", "-k", 1000, "--no-rerank", "--out", tmp_path / "hits.csv")
    rows = read_csv(tmp_path / "hits.csv")
    assert list(rows[0]) == ["query", "rank", "file", "distance", "x", "y", "width", "height", "lon", "lat"]
    assert len(rows) == 35 * 105
    (queries, _, query_vectors), (files, _, vectors) = embedded["test"], embedded["train"]
    true = dict(zip(files, cdist(query_vectors[-1:], vectors)[0], strict=True))
    last = rows[-105:]
    assert {row["query"] for row in last} == {queries[-1]} and [int(r["rank"]) for r in last] == list(range(1, 106))
    np.testing.assert_allclose([float(row["distance"]) for row in last], sorted(true.values()), atol=1e-4)
    np.testing.assert_allclose([true[row["file"]] for row in last], sorted(true.values()), atol=1e-4)


def test_indexing_again_embeds_only_what_is_new_or_changed(retrieval_model, few_scenes, tmp_path):
    index = Index.create(tmp_path / "index", Embedder.load(retrieval_model))
    forest, water = min(few_scenes.glob("forest/*")), min(few_scenes.glob("water/*"))
    assert index.search(forest) == [[]]
    assert [index.add([few_scenes, forest]), index.add(few_scenes)] == [21, 0]
    shutil.copy(water, forest)
    shutil.copy(water, few_scenes / "it's new.jpg")
    assert (index.add(few_scenes), len(index)) == (2, 22)
    (hits,) = Index.open(tmp_path / "index").search(water, k=3)
    assert {hit.file for hit in hits} == {str(forest), str(water), str(few_scenes / "it's new.jpg")}


def test_an_index_refuses_another_model(retrieval_model, few_scenes, tmp_path, refusal):
    skyprint("train-retrieval", few_scenes, "--out", tmp_path / "other", *BRIEF)
    skyprint("index", retrieval_model, few_scenes, "--out", tmp_path / "index")
    assert "another model" in refusal("index", tmp_path / "other", few_scenes, "--out", tmp_path / "index")
    assert "not an index" in refusal("index", retrieval_model, few_scenes, "--out", few_scenes)


def test_evaluate_searches_train_with_test(retrieval_model, scenes, embedded, tmp_path):
    for data in ([scenes], [scenes / "test", "--gallery", scenes / "train"]):
        skyprint("evaluate", retrieval_model, *data, "--out", tmp_path)
        figures = json.loads((tmp_path / "figures.json").read_text())
        assert figures["map_gallery"] == pytest.approx(held_out_map(embedded))
    pictures = {path.stem for path in tmp_path.glob("*.png")}
    assert pictures == {"matches", "worst", "precision_recall", "confusion", "map"}
    assert (tmp_path / "report.html").read_text().count('src="data:image/png') == 5


@pytest.mark.parametrize("is_large", [False, True])
def test_a_turned_mirrored_or_recompressed_copy_finds_its_original_first(
    retrieval_model, scenes, tmp_path, monkeypatch, is_large
):
    if is_large:
        for name, value in {"RERANKED_WHOLE": 50, "NEAR_MEAN": 20, "NEAR_EACH_VIEW": 3}.items():
            monkeypatch.setattr(searching, name, value)
    index = Index.create(tmp_path / "index", Embedder.load(retrieval_model))
    index.add(scenes / "train")
    originals = sorted(scenes.glob("train/*/*"))[::5]
    copies = [np.asarray(Image.open(path).transpose(number % 7)) for number, path in enumerate(originals)]
    results = index.search(copies, k=1000)
    assert [hits[0].file for hits in results] == [str(path) for path in originals]
    for hits in results:
        distances = [hit.distance for hit in hits]
        assert len({hit.file for hit in hits}) == 105 and distances == sorted(distances) and distances[0] < 1e-3
    assert [hit.file for hit in index.search(copies[3], k=5)[0]] == [hit.file for hit in results[3][:5]]


def test_a_copy_at_any_angle_usually_does_too(retrieval_model, scenes, tmp_path):
    index = Index.create(tmp_path / "index", Embedder.load(retrieval_model))
    index.add(scenes / "train")
    originals = sorted(scenes.glob("train/*/*"))[::3]
    copies = [rotate(np.asarray(Image.open(path)), 40, reshape=False, order=1, mode="reflect") for path in originals]
    found = [hits[0].file == str(path) for hits, path in zip(index.search(copies, k=1), originals, strict=True)]
    assert np.mean(found) > 0.5  # by chance, within the right class, 0.07


def test_reranking_follows_chains_of_similar_scenes_where_the_classes_say_nothing():
    steps = np.linspace(0, 2.5, 90)
    arc = np.stack([np.cos(steps), np.sin(steps)], axis=1)
    appearances = np.vstack([np.pad(arc, [(0, 0), (0, 1)], constant_values=side) for side in (0.3, -0.3)])
    vectors = np.tile([[1.0, 0], [0, 1]], (90, 1))  # classes that cut across the two arcs
    cues = Cues(np.eye(3), np.eye(2), 1)
    query = Embedding(None, vectors[:1], np.ones(1), appearances[:1] / np.linalg.norm(appearances[0]))
    unfamiliar, familiar = (
        Candidates(cues, vectors, np.full(180, level), appearances).distances(query).argsort()[:90]
        for level in (0.4, 1)
    )
    assert set(unfamiliar) == set(range(90))
    assert set(familiar[10:]) <= set(range(0, 180, 2))


def test_a_large_table_gets_an_approximate_index_that_finds_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "LARGEST_EXACT", 1000)
    monkeypatch.setattr(store, "ROWS_PER_PARTITION", 200)
    vectors = make_blobs(9000, n_features=16, centers=30, random_state=0)[0].astype(np.float32)
    table = vector_store(tmp_path, 16)
    for start, stop in [(0, 900), (900, 5000), (5000, 8000), (8000, 9000)]:  # exact, indexed, added to, doubled
        put_vectors(table, vectors[start:stop], start)
        table.speed_up()
        covered = [table.table.index_stats(index.name).num_indexed_rows for index in table.table.list_indices()]
        assert covered == [stop] * 2 * (stop > 1000)
    for row, distances in zip(vectors[:20], cdist(vectors[:20], vectors), strict=True):
        assert set(table.nearest(row, 10, ["file"])["file"].to_pylist()) == set(map(str, distances.argsort()[:10]))
    assert len(table.nearest(vectors[0], 9000, ["file"])) == 9000
    farthest = str(distances.argmax())
    assert table.nearest(row, 5, ["file"], f"file = '{farthest}'")["file"].to_pylist() == [farthest]


def test_varied_views_teach_the_map_and_the_appearance_what_to_ignore():
    rng, labels = np.random.default_rng(0), np.arange(120) % 3
    scenes = np.hstack([np.eye(3)[labels], 0.15 * rng.normal(size=(120, 13))])
    views = unit_rows((scenes + np.pad(rng.normal(size=(4, 120, 2)), [(0, 0), (0, 0), (14, 0)])).reshape(-1, 16))
    *views, unseen = views.reshape(4, 120, 16)
    moved = {}
    for count in (1, 3):
        seen, reducer = Seen(np.stack(views[:count]), labels), ELargeVis(4)
        mapping = seen.fit_mapping(reducer)
        ways = mapping, seen.fit_cues(16, reducer.layout_, 1).appearances
        moved[count] = np.array([np.linalg.norm(way(unseen) - way(views[0]), axis=1).mean() for way in ways])
    assert (moved[3] < moved[1] * (0.7, 0.95)).all()


def test_with_no_labels_training_still_gives_a_useful_model(scenes, tmp_path):
    (tmp_path / "flat").mkdir()
    for path in scenes.glob("train/*/*"):
        shutil.copy(path, tmp_path / "flat")
    skyprint("train-retrieval", tmp_path / "flat", "--out", tmp_path / "model", "--recipe=smoke")
    assert Embedder.load(tmp_path / "model").backbone.spec.stages == 1
    skyprint("evaluate", tmp_path / "model", scenes, "--out", tmp_path)
    assert json.loads((tmp_path / "figures.json").read_text())["map_gallery"] > 60  # by chance, 14
