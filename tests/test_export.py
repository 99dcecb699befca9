"""Compiled graphs give PyTorch's answers, inside skyprint and outside it."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import read_data, skyprint
from PIL import Image

from skyprint import Embedder, Recognizer
from skyprint.data.saved_model import SavedModel
from skyprint.engines import CompiledEngine, TorchEngine, load_engine
from skyprint.networks import graphs, int8
from skyprint.networks.catalogue import NETWORKS
from skyprint.networks.nlffnet import NLFFNet, NLFFNetSpec
from skyprint.networks.scene_net import SceneNet, SceneSpec
from skyprint.training import speedups


def uncompiled(model, kind):
    saved = SavedModel.load(model, kind)
    saved.arrays = {key: array for key, array in saved.arrays.items() if not key.startswith("graphs.")}
    return saved


def test_both_engines_recognize_alike(aircraft_model, chips):
    compiled = Recognizer(graphs.add_graphs(uncompiled(aircraft_model, "aircraft")), "cpu")
    eager = Recognizer(uncompiled(aircraft_model, "aircraft"), "cpu")
    assert isinstance(compiled.classifier, CompiledEngine) and isinstance(eager.classifier, TorchEngine)
    for ours, theirs in zip(compiled.predict(chips / "test"), eager.predict(chips / "test"), strict=True):
        np.testing.assert_allclose(ours.point_array(), theirs.point_array(), atol=0.1)
        assert ours.probabilities == pytest.approx(theirs.probabilities, abs=0.01)


def test_an_exported_embedder_gives_the_same_vectors(retrieval_model, scenes, tmp_path):
    skyprint("export", retrieval_model, "--out", tmp_path / "onnx")
    files = sorted(scenes.glob("test/*/*"))
    session = onnxruntime.InferenceSession(tmp_path / "onnx" / "embedder.onnx")
    (vectors,) = session.run(["vectors"], {"images": np.stack([Image.open(file) for file in files])})
    np.testing.assert_allclose(vectors, Embedder.load(retrieval_model, "cpu").embed(files), atol=1e-3)


def test_both_engines_embed_alike(retrieval_model, scenes):
    models = graphs.add_graphs(uncompiled(retrieval_model, "retrieval")), uncompiled(retrieval_model, "retrieval")
    np.testing.assert_allclose(*(Embedder(model, "cpu").embed(scenes / "test") for model in models), atol=1e-3)


def test_gates_that_never_learnt_cost_nothing():
    network = SceneNet(SceneSpec("se/resnet18", 32, max_stride=8))
    for block in network.trunk.net.layer1:
        block.se.fc2.weight.data.zero_()
        block.bn2.weight.data.normal_()
    graph = graphs.add_graphs(network.add_to(SavedModel("retrieval"))).arrays["graphs.backbone"]  # so it agrees
    assert [node.op_type for node in onnx.load_from_string(graph.tobytes()).graph.node].count("Sigmoid") == 2


def test_int8_is_kept_where_it_gives_float32s_answers(retrieval_model, scenes):
    saved = SavedModel.load(retrieval_model, "retrieval")
    assert b"QuantizeLinear" in saved.arrays["graphs.backbone"].tobytes()
    fast, exact = (
        Embedder(own, "cpu").embed(scenes / "test") for own in (saved, uncompiled(retrieval_model, "retrieval"))
    )
    assert (fast * exact).sum(axis=1).mean() > 0.99


@pytest.mark.parametrize("kind", ["aircraft", "retrieval"])
def test_int8_is_dropped_where_it_changes_them(kind, chips, scenes, request, monkeypatch, capsys):
    saved = graphs.add_graphs(uncompiled(request.getfixturevalue(f"{kind}_model"), kind))
    samples = read_data(chips if kind == "aircraft" else scenes)["test"]
    quantised = int8._quantised

    def with_wrong_ranges(model, names, examples):
        coarse = onnx.load_from_string(quantised(model, names, examples[:2]))
        for tensor in coarse.graph.initializer:
            if tensor.name.endswith("_scale") and not tensor.dims:
                tensor.CopyFrom(onnx.numpy_helper.from_array(100 * onnx.numpy_helper.to_array(tensor), tensor.name))
        return coarse.SerializeToString()

    monkeypatch.setattr(int8, "_quantised", with_wrong_ranges)
    faster = speedups.faster_recognizer if kind == "aircraft" else speedups.faster_embedder
    assert faster(saved, samples, samples).fingerprint() == saved.fingerprint()
    assert "stays in float32" in capsys.readouterr().err


def test_exported_aircraft_networks_give_the_same_outputs(aircraft_model, tmp_path, refusal):
    skyprint("export", aircraft_model, "--out", tmp_path)
    saved = SavedModel.load(aircraft_model, "aircraft")
    assert json.loads((tmp_path / "settings.json").read_text())["classifier"]["classes"][0] == "delta_fighter"
    for name in ("detector", "classifier"):
        network = NETWORKS[name].from_saved(saved)
        inputs = dict(zip(network.inputs, network.example(5), strict=True))
        outputs = onnxruntime.InferenceSession(tmp_path / f"{name}.onnx").run(network.outputs, inputs)
        np.testing.assert_allclose(outputs[0], load_engine(saved, name, "cpu")(*inputs.values())[0], atol=1e-3)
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
