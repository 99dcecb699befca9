"""Two ranks build one index, in a folder and on a real S3 server."""

import json
import os
import subprocess
import sys
import time
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pytest
from conftest import free_port, program, read_csv, skyprint, write_mosaic

from skyprint import Embedder, Index

KEYS = {"accessKey": "tester", "secretKey": "a-secret-for-tests"}
RANK = """
import os, sys, skyprint.cli, skyprint.retrieval.indexing as indexing
indexing.SHARED_BYTES, indexing.COMMIT_EVERY, tiles = 20_000, 8, indexing._tiles

def noted(task, reading):
    for cut in tiles(task, reading):
        with open(f"{sys.argv[1]}/rank{os.environ.get('RANK') or os.environ['SLURM_PROCID']}.txt", "a") as notes:
            print(cut.file, cut.window, file=notes)
        yield cut

indexing._tiles = noted
sys.exit(skyprint.cli.main(sys.argv[2:]))
"""


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    """The address of a bucket on SeaweedFS, which listens on the loopback only."""
    weed, folder = program("weed"), tmp_path_factory.mktemp("s3")
    (folder / "s3.json").write_text(
        json.dumps({"identities": [{"name": "t", "credentials": [KEYS], "actions": ["Admin"]}]})
    )
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    options = {"ip": "127.0.0.1", "dir": ".", "s3.config": "s3.json", "s3.port.iceberg": 0, "master.peers": "none"}
    options |= {
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 100,
        "volume.max": 50,
        "volume.minFreeSpace": 0,
    }
    command = [weed, "server", "-s3", *(f"-{name}={value}" for name, value in (ports | options).items())]
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stderr=log, stdout=log) as server:
        try:
            opener, deadline = build_opener(ProxyHandler({})), time.monotonic() + 90
            while True:  # writing through the filer makes the bucket, and shows that a volume is ready
                try:
                    opener.open(
                        Request(f"http://127.0.0.1:{ports['filer.port']}/buckets/archive/a", b"a", method="PUT")
                    )
                    opener.open(f"http://127.0.0.1:{ports['s3.port']}/status")
                    break
                except OSError:
                    assert server.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
                    time.sleep(0.2)
            with pytest.MonkeyPatch.context() as patch:
                for name in [name for name in os.environ if name.startswith("AWS_")]:
                    patch.delenv(name)
                for name, value in {
                    "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
                    "AWS_ACCESS_KEY_ID": KEYS["accessKey"],
                    "AWS_SECRET_ACCESS_KEY": KEYS["secretKey"],
                    "AWS_REGION": "us-east-1",
                    "AWS_EC2_METADATA_DISABLED": "true",
                    "NO_PROXY": "127.0.0.1",
                }.items():
                    patch.setenv(name, value)
                yield "s3://archive"
        finally:
            server.kill()


@pytest.mark.usefixtures("gloo_ends_in_time")
@pytest.mark.parametrize("launcher", ["torchrun to s3", "slurm to a folder"])
def test_two_ranks_embed_each_tile_once(launcher, retrieval_model, few_scenes, tmp_path, request):
    write_mosaic(few_scenes / "scene.tif", [["forest", "water", None, "suburb"]] * 4)
    (tmp_path / "rank.py").write_text(RANK)
    out, port = f"{request.getfixturevalue('s3')}/shared" if "s3" in launcher else tmp_path / "index", free_port()
    command = [tmp_path / "rank.py", tmp_path, "index", retrieval_model, few_scenes, "--tile=64", "--out", out]
    if "torchrun" in launcher:
        torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
        command, environments = [*torchrun, f"--master-port={port}", *command], [{}]
    else:
        job = dict.fromkeys(("SLURM_NTASKS", "SLURM_NNODES", "SLURM_STEP_NUM_TASKS"), "2") | {"SLURM_JOB_NAME": "test"}
        job |= {"SLURM_JOB_ID": "1", "SLURM_LOCALID": "0", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port}
        environments = [job | {"SLURM_PROCID": node, "SLURM_NODEID": node} for node in "01"]
    ranks = [subprocess.Popen([sys.executable, *map(str, command)], env=os.environ | own) for own in environments]
    try:
        assert not any(rank.wait(300) for rank in ranks)
    finally:
        for rank in ranks:
            rank.kill()

    shares = [path.read_text().splitlines() for path in tmp_path.glob("rank?.txt")]
    assert len(shares) == 2 and all(sum("scene.tif" in line for line in own) == 6 for own in shares)
    assert len(shares[0] + shares[1]) == len({*shares[0], *shares[1]}) == 21 + 12
    shared, alone = Index.open(out), Index.create(tmp_path / "alone", Embedder.load(retrieval_model))
    assert (shared.add(few_scenes), alone.add(few_scenes, tile=64)) == (0, 33)
    ours, theirs = (own.store.rows(["id", "vector"]).sort_by("id").to_pydict() for own in (shared, alone))
    assert ours["id"] == theirs["id"]
    np.testing.assert_allclose(ours["vector"], theirs["vector"], atol=1e-4)


def test_an_index_on_s3_is_updated_searched_and_pruned(s3, retrieval_model, few_scenes, tmp_path, refusal, monkeypatch):
    query, out = min(few_scenes.glob("water/*")), f"{s3}/a/b"
    assert "not an index" in refusal("search", out, query)
    skyprint("index", retrieval_model, few_scenes / "water", "--out", out)
    skyprint("index", out, few_scenes, "--out", out)
    skyprint("remove", out, few_scenes / "forest")
    skyprint("search", out, query, "-k", 99, "--out", tmp_path / "hits.csv")
    files = [row["file"] for row in read_csv(tmp_path / "hits.csv")]
    assert len(files) == 14 and files[0] == str(query)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert "the keys" in refusal("search", out, query)


def test_two_jobs_at_once_on_s3_store_each_tile_once(s3, retrieval_model, few_scenes, monkeypatch):
    write_mosaic(few_scenes / "scene.tif", [["forest", "water", "suburb"]] * 2)
    first, second = (Index.create(f"{s3}/race", Embedder.load(retrieval_model)) for _ in range(2))
    put = first.store.put
    monkeypatch.setattr(first.store, "put", lambda *rows: (second.add(few_scenes, tile=64), put(*rows)))
    assert first.add(few_scenes, tile=64) == 21 + 6  # it had planned before the second began
    ids = Index.open(f"{s3}/race").store.rows(["id"])["id"].to_pylist()
    assert len(ids) == len(set(ids)) == 21 + 6 and second.add(few_scenes) == 0
