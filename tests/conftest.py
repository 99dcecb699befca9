import csv
import os
import shutil
import socket
from pathlib import Path

import numpy as np
import pytest
import rasterio

from skyprint.cli import main
from skyprint.data.labels.names import PointNames
from skyprint.data.survey import survey
from skyprint.data.synthetic import draw_scene, write_aircraft, write_scenes

# No test may download weights or reach W&B.
os.environ |= {"HF_HUB_OFFLINE": "1", "WANDB_ERROR_REPORTING": "false", "WANDB_SILENT": "true"}
os.environ |= {"WANDB_BASE_URL": "http://127.0.0.1:9", "NETRC": os.devnull}
os.environ.pop("WANDB_API_KEY", None)

SHARED = Path(__file__).parents[2] / "shared" / "data"
BRIEF = ("--recipe=smoke", "--trainer.max_epochs=1", "--data.steps_per_epoch=2")
THREADS_AT_EXIT = """
import atexit, os, pathlib

@atexit.register
def note():
    names = "".join(path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm"))
    pathlib.Path(__file__).with_name(f"{os.getpid()}.threads").write_text(names)
"""


def skyprint(*arguments):
    """Run a command in this process; it must succeed."""
    assert main([str(argument) for argument in arguments]) == 0


def read_data(data, points=None):
    """The samples by part. Reading them must give no error."""
    found = survey(data, PointNames(points))
    found.problems.raise_errors()
    return found.parts


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def program(*names):
    """The path of one of these. Without any the test is skipped, unless .ci/run has installed them all."""
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    (pytest.fail if "SKYPRINT_ALL_TESTS" in os.environ else pytest.skip)(f"{names[0]} is not installed")


def write_mosaic(path, kinds, crs="EPSG:32633", transform=None):
    """A GeoTIFF of 64 px scenes at 10 m a pixel, laid out as in `kinds`. None leaves nodata."""
    rng, blank = np.random.default_rng(7), np.zeros((64, 64, 3), np.uint8)
    pixels = np.vstack([np.hstack([draw_scene(kind, rng, 64) if kind else blank for kind in row]) for row in kinds])
    height, width, _ = pixels.shape
    transform = transform or rasterio.Affine(10, 0, 500_000 - 320, 0, -10, 320)  # the first centre is 15 E, 0 N
    path.parent.mkdir(parents=True, exist_ok=True)
    with rasterio.open(path, "w", "GTiff", width, height, 3, crs, transform, "uint8", nodata=0) as file:
        file.write(np.moveaxis(pixels, 2, 0))
    return path


@pytest.fixture
def gloo_ends_in_time(tmp_path_factory, monkeypatch):
    """No Python that the test starts may reach its last exit handler with gloo's threads alive: they can abort it."""
    folder = tmp_path_factory.mktemp("exits")
    (folder / "sitecustomize.py").write_text(THREADS_AT_EXIT)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    yield
    threads = [path.read_text() for path in folder.glob("*.threads")]
    assert len(threads) >= 2 and not any("gloo" in names for names in threads)


@pytest.fixture
def refusal(capsys):
    """Run a command that must fail with a message, and return the message."""

    def run(*arguments):
        capsys.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        assert status != 0
        return capsys.readouterr().err

    return run


@pytest.fixture(scope="session")
def chips(tmp_path_factory):
    root = tmp_path_factory.mktemp("chips")
    write_aircraft(root / "train", per_type=50, types=3, size=64, seed=0)
    write_aircraft(root / "test", per_type=15, types=3, size=64, seed=1)
    return root


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    root = tmp_path_factory.mktemp("scenes")
    write_scenes(root / "train", per_class=15, classes=7, size=64, seed=0)
    write_scenes(root / "test", per_class=5, classes=7, size=64, seed=1)
    return root


@pytest.fixture
def few_chips(tmp_path):
    """A small set that a test may change."""
    write_aircraft(tmp_path / "chips", per_type=7, types=3, size=64)
    return tmp_path / "chips"


@pytest.fixture
def few_scenes(tmp_path):
    write_scenes(tmp_path / "scenes", per_class=7, classes=3, size=64)
    return tmp_path / "scenes"


@pytest.fixture(scope="session")
def aircraft_model(chips, tmp_path_factory):
    model = tmp_path_factory.mktemp("aircraft") / "model"
    skyprint("train-aircraft", chips / "train", "--out", model, "--recipe=smoke")
    return model


@pytest.fixture(scope="session")
def retrieval_model(scenes, tmp_path_factory):
    model = tmp_path_factory.mktemp("retrieval") / "model"
    skyprint("train-retrieval", scenes / "train", "--out", model, "--recipe=smoke")
    return model
