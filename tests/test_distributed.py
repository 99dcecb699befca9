"""Two CPU processes, on an odd number of samples, by each of the three ways to launch them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import BRIEF, free_port, read_csv, skyprint

from skyprint import Embedder
from skyprint.data.saved_model import SavedModel
from skyprint.data.synthetic import write_aircraft

pytestmark = pytest.mark.usefixtures("gloo_ends_in_time")

OPTIONS = (
    *BRIEF,
    "--data.val_fraction=0.38",
    "--trainer.callbacks+=probes.Probe",
    "--trainer.precision=32-true",
    "--trainer.accelerator=cpu",
)


@pytest.fixture
def data(tmp_path):
    write_aircraft(tmp_path / "data", per_type=8, types=3, size=64)  # 15 to train on and 9 to validate on
    return tmp_path / "data"


def launch(folder, launcher, *arguments, environments=({},)):
    """Run the command to its end, and return each rank's notes by kind."""
    common = os.environ | {
        "PROBE_FOLDER": str(folder),
        "PYTHONPATH": f"{os.environ['PYTHONPATH']}{os.pathsep}{Path(__file__).parent}",
        "OMP_NUM_THREADS": "1",
    }
    command = [sys.executable, *launcher, "-m", "skyprint", *map(str, arguments), *OPTIONS]
    processes = [subprocess.Popen(command, env=common | e, stdout=subprocess.PIPE, text=True) for e in environments]
    try:
        output = "".join(process.communicate(timeout=300)[0] for process in processes)
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0] * len(processes)
    assert output.count("Model:") == 1
    ranks = [[json.loads(line) for line in path.read_text().splitlines()] for path in folder.glob("*.jsonl")]
    assert len(ranks) == 2
    return {
        kind: [[v for k, v in notes if k == kind] for notes in ranks] for kind in ("ghm", "image", "saved", "embedded")
    }


def assert_metrics_equal_one_process(folder, scratch):
    figures = SavedModel.load(folder / "network", "detector", "classifier", "backbone").provenance["figures"]
    alone = ["--trainer.devices=1", "--trainer.num_nodes=1", "--trainer.callbacks=null"]
    place = [
        f"--ckpt_path={folder / 'checkpoints' / 'best.ckpt'}",
        f"--trainer.default_root_dir={scratch / folder.name}",
    ]
    skyprint("validate", "--config", folder / "config.yaml", *alone, *place)
    (row,) = read_csv(*(scratch / folder.name).glob("*/*/metrics.csv"))
    assert len(figures) > 1 and {name: float(row[name]) for name in figures} == pytest.approx(figures, rel=1e-4)


def test_aircraft_on_two_devices(data, tmp_path):
    model = tmp_path / "model"
    notes = launch(tmp_path, [], "train-aircraft", data, "--out", model, "--devices=2", "--classifier.model.loss=ghm")
    np.testing.assert_allclose(sorted(rank[0] for rank in notes["ghm"]), [[2 / 3, 2 / 3], [2 / 3, 2]], rtol=1e-6)
    first, second = notes["image"]
    assert len(first) == len(second) == 2 * 2 * 8 and not set(first) & set(second)
    assert sorted(rank.count(str(model)) for rank in notes["saved"]) == [0, 1]
    folders = list(tmp_path.glob("model.run/*"))
    assert len(folders) == 2
    for folder in folders:
        assert_metrics_equal_one_process(folder, tmp_path)


@pytest.mark.parametrize("launcher", ["torchrun", "slurm"])
def test_retrieval_under_a_launcher(launcher, data, tmp_path):
    model, port = tmp_path / "model", free_port()
    command = ("train-retrieval", data, "--out", model)
    if launcher == "torchrun":
        torchrun = [
            "-m",
            "torch.distributed.run",
            "--nproc-per-node=2",
            "--master-addr=127.0.0.1",
            f"--master-port={port}",
        ]
        notes = launch(tmp_path, torchrun, *command)
    else:  # what srun sets for one task on each of two nodes
        job = {"SLURM_JOB_ID": "1", "SLURM_JOB_NAME": "test", "SLURM_NTASKS": "2", "SLURM_NNODES": "2"}
        job |= {"SLURM_LOCALID": "0", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port}
        nodes = [job | {"SLURM_PROCID": node, "SLURM_NODEID": node} for node in "01"]
        notes = launch(tmp_path, [], *command, environments=nodes)

    shares = [[path for call in rank for path in call] for rank in notes["embedded"]]
    assert all(shares) and sorted(shares[0] + shares[1]) == sorted(
        f"{view} {path}" for path in data.glob("*/*.jpg") for view in range(3)
    )
    assert sorted(rank.count(str(model)) for rank in notes["saved"]) == [0, 1]
    (folder,) = tmp_path.glob("model.run/*")
    assert_metrics_equal_one_process(folder, tmp_path)
    skyprint("reduce", folder, "--out", tmp_path / "alone")
    shared, alone = (Embedder.load(path).mapping.support for path in (model, tmp_path / "alone"))
    np.testing.assert_allclose(shared @ shared.T, alone @ alone.T, atol=1e-4)  # the whitening's axes are arbitrary
