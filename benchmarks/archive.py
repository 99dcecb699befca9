"""Whole scenes, search without training, and the page's API under load."""

import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import Cost, Row, apart, skyprint, timed
from benchmarks.workbench import Workbench

TILE = 256
CLIENTS, REQUESTS_EACH = 20, 4


def tiles(bench: Workbench) -> Iterator[Row]:
    index = bench.folder / "index-scene"
    for side in (6_000, 20_000):
        scene = bench.folder / f"scene-{side}.tif"
        apart(_write_scene, scene, side)
        shutil.rmtree(index, ignore_errors=True)
        command = "index", bench.model("retrieval"), scene, "--tile", TILE, "--out", index
        yield Row(f"`index --tile 256`, a scene of {side:,} px a side", skyprint(*command))
    yield Row("the same again, with nothing new", skyprint(*command))
    search = "search", index, scene, "--window=9000,9000,256,256", "--out", bench.folder / "hits.geojson"
    yield Row("`search --window`, in that scene, to GeoJSON, cold", skyprint(*search))
    yield Row("the same with `--bbox`", skyprint(*search, "--bbox=15,45,15.1,46"))


def pretrained(bench: Workbench) -> Iterator[Row]:
    index = bench.folder / "index-pretrained"
    shutil.rmtree(index, ignore_errors=True)
    scenes = bench.generated("scenes", 1040)
    yield Row("`index pretrained`, 1,040 images", skyprint("index", "pretrained", scenes, "--out", index))


def serving(bench: Workbench) -> Iterator[Row]:
    import httpx

    index = bench.index()
    scene, chip = (min(bench.generated(*kind).glob("*/*.jpg")) for kind in [("scenes", 104), ("aircraft", 96)])
    command = [sys.executable, "-m", "skyprint", "serve", str(index), str(bench.model("aircraft")), "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            (address,) = re.findall(r"http://\S+", server.stdout.readline() if server.stdout else "")
            with httpx.Client(base_url=f"{address}/api", timeout=300, trust_env=False) as client:
                search = partial(client.post, "search?k=24", content=scene.read_bytes())
                image = f"images/{search().json()['hits'][0]['id']}"
                yield Row("`serve`: the map of 1,040 images, at first", Cost(timed(partial(client.get, "map"))))
                for name, request in {
                    "a search by upload": search,
                    "a search from a match": partial(client.get, f"{image}/similar?k=24"),
                    "a thumbnail": partial(client.get, f"{image}/thumbnail"),
                    "an aircraft with its heatmap": partial(client.post, "recognize", content=chip.read_bytes()),
                }.items():
                    yield Row(f"`serve`: {name}", _latency(lambda send=request: send().raise_for_status()))  # type: ignore[misc]
        finally:
            server.kill()


def _latency(request: Callable[[], object]) -> Cost:
    """The median alone; and with clients that each send their next request as soon as they have an answer."""
    alone = timed(request, 9)
    with ThreadPoolExecutor(CLIENTS) as pool:
        median, slow = np.percentile(list(pool.map(timed, [request] * CLIENTS * REQUESTS_EACH)), [50, 95])
    return Cost(alone, note=f"with {CLIENTS} clients {Cost(median)} (95% within {Cost(slow)})")


def _write_scene(path: Path, side: int) -> list[Cost]:
    """A tiled GeoTIFF: a patchwork of generated scenes whose seams no tile follows, with nodata in one corner."""
    import rasterio

    from skyprint.data.synthetic import SCENES, draw_scene

    rng, patch = np.random.default_rng(side), 400
    patches = [draw_scene(kind, rng, patch) for kind in list(SCENES) * 8]
    placing = "EPSG:32633", rasterio.Affine(0.5, 0, 500_000, 0, -0.5, 5_000_000)
    with rasterio.open(path, "w", "GTiff", side, side, 3, *placing, "uint8", tiled=True, compress="jpeg") as file:
        for top in range(0, side, patch):
            strip = np.hstack([np.rot90(patches[i], i + top // patch) for i in rng.integers(64, size=side // patch)])
            strip[:, : max(side // 4 - top, 0)] = 0
            file.write(np.moveaxis(strip, 2, 0), window=((top, top + patch), (0, side)))
    return [Cost(0)]
