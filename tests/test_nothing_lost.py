"""Real kills, a disk that takes no more, two writers, and bad files among good ones."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from conftest import read_csv, skyprint, write_mosaic

from skyprint import Embedder, Index
from skyprint.data.saved_model import SavedModel

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")

FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))"
SMALL_COMMITS = "import skyprint.retrieval.indexing as i; i.COMMIT_EVERY = 4"


def start(*arguments, before="pass"):
    code = f"{before}\nimport sys, skyprint.cli\nsys.exit(skyprint.cli.main())"
    return subprocess.Popen([sys.executable, "-Bc", code, *map(str, arguments)], stderr=subprocess.PIPE, text=True)


def kill_when(process, has_happened, delay=0.0):
    while not has_happened():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)
    time.sleep(delay)
    process.kill()
    process.communicate()
    assert process.returncode == -signal.SIGKILL


def test_a_killed_training_resumes_to_the_same_weights(few_scenes, tmp_path, capsys):
    command = ("train-retrieval", few_scenes, "--recipe=smoke", "--trainer.max_epochs=4", "--data.steps_per_epoch=3")
    command += ("--trainer.precision=32-true", "--model.optimization.optimizer=sgd")  # which keep rounding errors small
    kill_when(start(*command, "--out", tmp_path / "model"), lambda: any(tmp_path.glob("*/*/checkpoints/last.ckpt")))
    assert not (tmp_path / "model").exists()
    skyprint(*command, "--out", tmp_path / "model")
    assert "resumed after" in capsys.readouterr().err
    skyprint(*command, "--out", tmp_path / "unbroken")
    resumed, unbroken = (SavedModel.load(tmp_path / name, "retrieval") for name in ("model", "unbroken"))
    for name, array in resumed.arrays_of("backbone.trunk").items():
        np.testing.assert_allclose(array, unbroken.arrays_of("backbone.trunk")[name], atol=1e-4, rtol=1e-3)


def test_a_kill_during_saves_leaves_a_whole_model(tmp_path):
    saving = f"""
import itertools, numpy as np
from skyprint.data.saved_model import SavedModel
for n in itertools.count():
    SavedModel("retrieval", {{"a": {{"n": n}}}}, {{"a.x": np.full(100_000, n)}}).save({str(tmp_path)!r}, overwrite=True)
"""
    for delay in np.random.default_rng(0).uniform(0, 0.02, 6):
        writers = [start(before=saving) for _ in range(2)]
        began = time.time_ns()
        for writer in writers:
            kill_when(writer, lambda t=began: any(p.stat().st_mtime_ns > t for p in tmp_path.glob("model.json")), delay)
        saved = SavedModel.load(tmp_path, "retrieval")
        assert (saved.arrays["a.x"] == saved.settings["a"]["n"]).all()
    saved.save(tmp_path, overwrite=True)
    assert len(list(tmp_path.glob("*.safetensors"))) == 1 and not any(tmp_path.glob(".*.partial"))


def test_a_killed_index_opens_and_the_same_command_finishes_it(retrieval_model, scenes, tmp_path):
    command = ("index", retrieval_model, scenes, "--out", tmp_path / "index")
    kill_when(start(*command), lambda: any(tmp_path.glob("index/model/*")))
    kill_when(start(*command, before=SMALL_COMMITS), lambda: len(list(tmp_path.glob("index/*/data/*"))) > 3)
    index = Index.open(tmp_path / "index")
    kept = len(index)
    assert 0 < kept < 140 and len(index.search(min(scenes.glob("*/*/*")), k=1000)[0]) == kept
    assert (index.add(scenes), len(index)) == (140 - kept, 140)


def test_a_scene_resumes_at_the_tile_where_it_was_killed(retrieval_model, tmp_path):
    scene = write_mosaic(tmp_path / "scene.tif", [["forest", "water"] * 3] * 6)
    command = ("index", retrieval_model, scene, "--out", tmp_path / "index", "--tile=64", "--overlap=48")
    kill_when(start(*command, before=SMALL_COMMITS), lambda: len(list(tmp_path.glob("index/*/data/*"))) > 3)
    index = Index.open(tmp_path / "index")
    kept = len(index)
    assert 0 < kept < 441 and [index.add(scene), index.add(scene)] == [441 - kept, 0]
    assert len({hit.window for hit in index.search(scene, k=1000)[0]}) == len(index) == 441


def test_two_writers_index_each_image_once(retrieval_model, scenes, tmp_path):
    command = ("index", retrieval_model, "--out", tmp_path / "index")
    writers = [start(*command, folder, before=SMALL_COMMITS) for folder in (scenes, scenes / "train")]
    assert [(writer.communicate()[1].count("Traceback"), writer.returncode) for writer in writers] == [(0, 0)] * 2
    files = Index.open(tmp_path / "index").store.rows(["file"])["file"].to_pylist()
    assert sorted(files) == sorted(map(str, scenes.glob("*/*/*")))


def test_a_full_disk_leaves_the_earlier_index_results_and_model(retrieval_model, aircraft_model, scenes, tmp_path):
    skyprint("index", retrieval_model, scenes / "test", "--out", tmp_path / "index")
    (tmp_path / "results.csv").write_text("earlier")
    model = shutil.copytree(retrieval_model, tmp_path / "model")
    replace_model = f"""{FULL_DISK}
import skyprint.cli as cli
from skyprint.data.saved_model import SavedModel
cli._run = lambda _: SavedModel.load({str(aircraft_model)!r}, "aircraft").save({str(model)!r}, overwrite=True)"""
    for process in [
        start("index", retrieval_model, scenes, "--out", tmp_path / "index", before=FULL_DISK),
        start("recognize", aircraft_model, scenes, "--out", tmp_path / "results.csv", before=FULL_DISK),
        start(before=replace_model),
    ]:
        message = process.communicate()[1]
        assert process.returncode == 1 and "free space" in message and "Traceback" not in message
    assert len(Index.open(tmp_path / "index").search(min(scenes.glob("*/*/*")), k=1000)[0]) == 35
    assert (tmp_path / "results.csv").read_text() == "earlier" and Embedder.load(model).dimensions == 64


def test_one_bad_file_does_not_cost_the_others(aircraft_model, retrieval_model, few_scenes, tmp_path, refusal):
    bad = sorted(few_scenes.glob("*/*"))[4]
    bad.write_bytes(bad.read_bytes()[:400])
    good = [str(path) for path in sorted(few_scenes.glob("*/*")) if path != bad]
    for command, model, out in [
        ("recognize", aircraft_model, "results.csv"),
        ("embed", retrieval_model, "vectors.npz"),
        ("index", retrieval_model, "index"),
        ("search", tmp_path / "index", "hits.csv"),
    ]:
        message = refusal(command, model, few_scenes, tmp_path / "absent.jpg", "--out", tmp_path / out)
        assert str(bad) in message and "absent.jpg does not exist" in message and "Skipped 2 files" in message
    assert [row["file"] for row in read_csv(tmp_path / "results.csv")] == good
    assert np.load(tmp_path / "vectors.npz")["files"].tolist() == good
    assert [row["file"] for row in read_csv(tmp_path / "hits.csv") if row["rank"] == "1"] == good
    assert "nothing was written" in refusal("recognize", aircraft_model, bad, "--out", tmp_path / "results.csv")
    assert len(read_csv(tmp_path / "results.csv")) == 20


def test_a_damaged_index_is_refused(retrieval_model, few_scenes, tmp_path, refusal):
    skyprint("index", retrieval_model, few_scenes, "--out", tmp_path / "index")
    for pattern in ("*/data/*", "*/_versions/*.manifest"):
        for path in (tmp_path / "index").glob(pattern):
            path.write_bytes(path.read_bytes()[:100])
        assert "index is damaged" in refusal("search", tmp_path / "index", few_scenes)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_checkpoint_or_weights_file_runs_no_code(retrieval_model, tmp_path, refusal):
    (config,) = retrieval_model.parent.glob("model.run/*/config.yaml")
    torch.save({"state_dict": Trap(tmp_path / "ran")}, tmp_path / "trap.ckpt")
    options = ("--config", config, f"--trainer.default_root_dir={tmp_path}")
    assert "trap.ckpt" in refusal("validate", *options, f"--ckpt_path={tmp_path / 'trap.ckpt'}")
    assert "trap.ckpt" in refusal("fit", *options, f"--model.weights={tmp_path / 'trap.ckpt'}")
    assert not (tmp_path / "ran").exists()


def test_training_and_using_a_model_open_no_connection(few_scenes, tmp_path):
    watch = f"""
import sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print("CONNECTION", arguments, file=sys.stderr)
        raise OSError
sys.addaudithook(watch)
from skyprint.cli import main
data, model, index = {json.dumps([str(few_scenes), str(tmp_path / "model"), str(tmp_path / "index")])}
assert not main(["train-retrieval", data, "--out", model, "--recipe=smoke", "--data.steps_per_epoch=1"])
assert not main(["index", model, data, "--out", index])
"""
    process = start("search", tmp_path / "index", few_scenes, "--out", tmp_path / "hits.csv", before=watch)
    assert "CONNECTION" not in process.communicate()[1] and process.returncode == 0
