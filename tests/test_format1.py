"""What format 1 saved must open, whole, in every later version. Never regenerate the folder format1."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from skyprint import Embedder, Index, Recognizer
from skyprint.data.saved_model import SavedModel
from skyprint.networks.catalogue import NETWORKS

FOLDER = Path(__file__).with_name("format1")
CHIP, SCENE = FOLDER / "chip.png", FOLDER / "scene.png"
EXPECTED = json.loads((FOLDER / "answers.json").read_text())


def test_the_aircraft_model_answers_as_it_did():
    (answer,), expected = Recognizer.load(FOLDER / "aircraft", "cpu").predict(CHIP), EXPECTED["aircraft"]
    assert answer.probabilities == pytest.approx(expected["probabilities"], abs=0.01)
    assert answer.doubt == pytest.approx(expected["doubt"], abs=0.02)
    np.testing.assert_allclose(answer.point_array(), expected["points"], atol=0.2)


def test_the_retrieval_model_answers_as_it_did():
    np.testing.assert_allclose(
        Embedder.load(FOLDER / "index/model", "cpu").embed(SCENE)[0], EXPECTED["vector"], atol=0.01
    )


@pytest.mark.parametrize(
    ("folder", "name"), [("aircraft", "detector"), ("aircraft", "classifier"), ("index/model", "backbone")]
)
def test_the_weights_still_compute_the_same_in_pytorch(folder, name):
    network = NETWORKS[name].from_saved(SavedModel.load(FOLDER / folder, "aircraft", "retrieval"))
    inputs = [np.resize(np.arange(61), array.shape).astype(array.dtype) for array in network.example(1)]
    np.testing.assert_allclose(network.run(*inputs)[0].ravel()[:8], EXPECTED[name], atol=1e-3)


def test_the_index_answers_as_it_did_and_can_be_changed(tmp_path):
    index = Index.open(shutil.copytree(FOLDER / "index", tmp_path / "index"), "cpu")
    (hits,) = index.search(SCENE, k=99)
    assert sorted([hit.id, hit.file, hit.label, *hit.window, hit.lon, hit.lat] for hit in hits) == EXPECTED["entries"]
    assert (hits[0].id, hits[0].distance) == (EXPECTED["best"], pytest.approx(0, abs=0.01))
    assert (index.add(CHIP), index.remove(hits[0].file), len(index)) == (1, 3, len(hits) - 2)
