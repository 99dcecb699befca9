"""Compiled graphs give PyTorch's answers, inside skyprint and outside it."""

import json

import numpy as np
import onnxruntime
import pytest
from conftest import skyprint
from PIL import Image

from skyprint import Embedder, Recognizer
from skyprint.data.saved_model import SavedModel
from skyprint.engines import CompiledEngine, TorchEngine
from skyprint.networks import graphs
from skyprint.networks.nlffnet import NLFFNet, NLFFNetSpec


def uncompiled(model, kind):
    saved = SavedModel.load(model, kind)
    saved.arrays = {key: array for key, array in saved.arrays.items() if not key.startswith("graphs.")}
    return saved


def test_both_engines_recognize_alike(aircraft_model, chips):
    compiled, eager = Recognizer.load(aircraft_model, "cpu"), Recognizer(uncompiled(aircraft_model, "aircraft"), "cpu")
    assert isinstance(compiled.classifier, CompiledEngine) and isinstance(eager.classifier, TorchEngine)
    for ours, theirs in zip(compiled.predict(chips / "test"), eager.predict(chips / "test"), strict=True):
        np.testing.assert_allclose(ours.point_array(), theirs.point_array(), atol=0.1)
        assert ours.probabilities == pytest.approx(theirs.probabilities, abs=0.01)


def test_an_exported_embedder_gives_the_same_vectors(retrieval_model, scenes, tmp_path):
    skyprint("export", retrieval_model, "--out", tmp_path / "onnx")
    files = sorted(scenes.glob("test/*/*"))
    session = onnxruntime.InferenceSession(tmp_path / "onnx" / "embedder.onnx")
    (vectors,) = session.run(["vectors"], {"images": np.stack([Image.open(file) for file in files])})
    for embedder in (Embedder.load(retrieval_model), Embedder(uncompiled(retrieval_model, "retrieval"), "cpu")):
        np.testing.assert_allclose(vectors, embedder.embed(files), atol=1e-3)


def test_exported_aircraft_networks_give_the_same_outputs(aircraft_model, tmp_path, refusal):
    skyprint("export", aircraft_model, "--out", tmp_path)
    saved = SavedModel.load(aircraft_model, "aircraft")
    assert json.loads((tmp_path / "settings.json").read_text())["classifier"]["classes"][0] == "delta_fighter"
    for name in ("detector", "classifier"):
        network = TorchEngine(saved, name, "cpu").network
        inputs = dict(zip(network.inputs, network.example(5), strict=True))
        outputs = onnxruntime.InferenceSession(tmp_path / f"{name}.onnx").run(network.outputs, inputs)
        np.testing.assert_allclose(outputs[0], network.run(*inputs.values())[0], atol=1e-3)
    assert "not an empty folder" in refusal("export", aircraft_model, "--out", tmp_path)


@pytest.mark.parametrize("spec", [{"parts": False}, {"size": 128, "non_local": "stage1"}])
def test_other_classifiers_compile(spec):
    network = NLFFNet(NLFFNetSpec(**{"backbone": "test_resnet", "size": 64} | spec), ["a", "b"])
    network.non_local.output.weight.data.normal_()
    assert "graphs.classifier" in graphs.add_graphs(network.add_to(SavedModel("aircraft"))).arrays


def test_a_graph_that_answers_differently_is_not_kept(aircraft_model, monkeypatch, capsys):
    monkeypatch.setattr(CompiledEngine, "__call__", lambda *_: [np.zeros(1), np.zeros(1)])
    assert not graphs.add_graphs(uncompiled(aircraft_model, "aircraft")).arrays_of("graphs")
    assert "run on PyTorch" in capsys.readouterr().err
