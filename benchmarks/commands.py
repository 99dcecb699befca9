"""Training and using the default models, through the command line and through Python."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Cost, Row, apart, python, skyprint, timed
from benchmarks.workbench import Workbench
from skyprint.engines import default_device

STOCK_TRAINING = {
    "aircraft": ("ResNet-18 at 128 px", ("resnet18", 128, 30, 400)),
    "retrieval": ("an epoch of seresnet50", ("seresnet50", 224, 5, None)),
}


def training(bench: Workbench) -> Iterator[Row]:
    for kind, (name, settings) in STOCK_TRAINING.items():
        data, model = bench.training_data(kind), bench.model(kind)
        shutil.rmtree(f"{model}.run", ignore_errors=True)  # or the finished stages would be reused
        ours = skyprint(f"train-{kind}", data, "--out", model, "--overwrite", "--seed", bench.seed)
        yield Row(f"`train-{kind}`", ours, name, *apart(_stock_training, data, *settings))


def embedding(bench: Workbench) -> Iterator[Row]:
    model, out = bench.model("retrieval"), bench.folder / "vectors.npz"
    for count in (104, 1040):
        scenes, index = bench.generated("scenes", count), bench.folder / f"index-{count}"
        shutil.rmtree(index, ignore_errors=True)
        peer = "seresnet50", python("-m", "benchmarks.peers", "embed", scenes, out)
        yield Row(f"`embed`, {count:,} images", skyprint("embed", model, scenes, "--out", out), *peer)
        yield Row(f"`index`, {count:,} images", skyprint("index", model, scenes, "--out", index), *peer)
    count = 104 if default_device() == "cpu" else 4160  # a GPU would be done before the peer's loader has started
    scenes = bench.generated("scenes", count)
    each, query = apart(_embed_and_search, index, scenes)
    yield Row(f"`Embedder.embed`, each of {count:,} images", each, "seresnet50", *apart(_stock_embedding, scenes))
    yield Row("`Index.search`, one image in 1,040, reranked", query)


def recognition(bench: Workbench) -> Iterator[Row]:
    model, out = bench.model("aircraft"), bench.folder / "results.csv"
    few, many = bench.generated("aircraft", 96), bench.generated("aircraft", 960)
    peer = python("-m", "benchmarks.peers", "recognize", few, out)
    yield Row("`recognize`, 96 chips", skyprint("recognize", model, few, "--out", out), "the paper's networks", peer)
    yield Row("`recognize`, 960 chips", skyprint("recognize", model, many, "--out", out))
    yield Row("`Recognizer.predict`, each of 96 chips", apart(_recognize, model, few)[0])
    bare = shutil.copytree(many, bench.folder / "bare", ignore=shutil.ignore_patterns("*.json"), dirs_exist_ok=True)
    yield Row("`label`, 960 chips", skyprint("label", model, bare))
    shutil.rmtree(bare)
    yield Row("`check`, 960 chips", apart(_check, many)[0])


def starting(bench: Workbench) -> Iterator[Row]:
    index = bench.index()
    chip, scene = (min(bench.generated(*kind).glob("*/*.jpg")) for kind in [("aircraft", 96), ("scenes", 104)])
    peer = "`import timm`", python("-c", "import timm", repeats=3)
    yield Row("`search`, one image, cold", skyprint("search", index, scene, repeats=3), *peer)
    yield Row("`recognize`, one image, cold", skyprint("recognize", bench.model("aircraft"), chip, repeats=3), *peer)
    yield Row("`--help`", skyprint("--help", repeats=3), *peer)
    yield Row("a wrong argument", skyprint("recognize", "--wrong", repeats=3, status=2), *peer)


def _stock_training(*settings: object) -> list[Cost]:
    from benchmarks import peers

    return peers.train(*settings)  # type: ignore[arg-type]


def _stock_embedding(scenes: Path) -> list[Cost]:
    from benchmarks import peers

    embed = peers.embedder()
    return [Cost(timed(lambda: embed(scenes), 3) / len(list(scenes.glob("*/*.jpg"))))]


def _embed_and_search(path: Path, scenes: Path) -> list[Cost]:
    from skyprint import Index

    index, files = Index.open(path), sorted(scenes.glob("*/*.jpg"))
    return [
        Cost(timed(lambda: index.embedder.embed(files), 3) / len(files)),
        Cost(timed(lambda: index.search(files[0]), 5)),
    ]


def _recognize(model: Path, chips: Path) -> list[Cost]:
    from skyprint import Recognizer

    recognizer, files = Recognizer.load(model), sorted(chips.glob("*/*.jpg"))
    return [Cost(timed(lambda: recognizer.predict(files), 3) / len(files))]


def _check(data: Path) -> list[Cost]:
    from skyprint.data.labels.names import PointNames
    from skyprint.data.survey import survey

    return [Cost(timed(lambda: survey(data, PointNames())))]
