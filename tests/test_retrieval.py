import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import BRIEF, read_csv, skyprint
from scipy.spatial.distance import cdist

from skyprint import Embedder, Index
from skyprint.data.saved_model import SavedModel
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
    (before,), (after,) = (Path(f"{model}.run").glob("*/network") for model in (tmp_path / "model", retrieval_model))
    before, after = (SavedModel.load(network, "backbone") for network in (before, after))
    assert after.provenance["figures"]["val_map"] > before.provenance["figures"]["val_map"] + 10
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
    skyprint("search", index, scenes / "test", "-k", 1000, "--out", tmp_path / "hits.csv")
    rows = read_csv(tmp_path / "hits.csv")
    assert list(rows[0]) == ["query", "rank", "file", "distance"] and len(rows) == 35 * 105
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
    assert (tmp_path / "matches.png").exists()
