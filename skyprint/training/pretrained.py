"""A retrieval model without training: ImageNet features, and a reducer fitted to the images that will be searched."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np
import torch

from skyprint.console import track
from skyprint.data.batches import cores, in_threads
from skyprint.data.images import Images, list_files, open_image
from skyprint.data.reading import Reading
from skyprint.data.samples import Sample, at_most
from skyprint.data.splits import Splits
from skyprint.engines import default_device
from skyprint.errors import SkyprintError, Unavailable
from skyprint.networks.scene_net import SceneNet, SceneSpec
from skyprint.reduction.elargevis import ELargeVis
from skyprint.retrieval.embedder import Embedder
from skyprint.retrieval.tiles import Tiling, is_worth_indexing
from skyprint.retrieval.views import scene_view, varied_view
from skyprint.training.hardware import best_precision, keep_freed_memory
from skyprint.training.retrieval_model import RetrievalFit
from skyprint.training.shared_features import embed_splits

SPEC = SceneSpec("resnet50.a1_in1k", stages=1)  # unguided, the earlier stages would sort scenes by colour and grain
FEWEST_SAMPLES, MOST_SAMPLES = 100, 1000
VALIDATION_STEP = 10


def pretrained_embedder(
    images: Images,
    tile: int | None = None,
    weights: str = "pretrained",
    device: str | None = None,
    bands: Sequence[int] | None = None,
    value_range: Sequence[float] | None = None,
) -> Embedder:
    """An embedder for these files, or for their tiles. `weights` may be a local file of ResNet-50's."""
    reading = Reading(bands, value_range)
    samples = _draw(list_files(images), Tiling.asked(tile) or Tiling(), reading)
    network = SceneNet(SPEC)
    try:
        network.trunk.load_weights(weights)
    except Unavailable as error:
        raise Unavailable(str(error).replace("--model.weights", "--weights")) from error
    network = network.ready_on(device or default_device())
    kind = network.trunk.mean.device.type
    keep_freed_memory()
    precision = partial(torch.autocast, kind, torch.bfloat16, best_precision(kind == "cuda") == "bf16-mixed")
    val = samples[::VALIDATION_STEP]
    parts = embed_splits(network, Splits([s for s in samples if s not in val], val, []), precision, False, variants=1)
    saved, _ = RetrievalFit(ELargeVis(), guided=False, include_validation=True, int8=True)(network, parts, Reading())
    saved.provenance["recipe"] = "pretrained"
    return Embedder(saved, device, bands, value_range)


def _draw(files: list[Path], tiling: Tiling, reading: Reading) -> list[Sample]:
    """Tiles from all over the archive. Too few are made up with varied views of them."""
    files, errors = list(at_most(files, MOST_SAMPLES)), []

    def tiles_of(file: Path) -> Iterator[Sample]:
        try:
            with open_image(file, reading) as picture:
                windows = tiling.windows(picture.width, picture.height)
                shuffled = (picture.read(windows[i]) for i in np.random.default_rng(0).permutation(len(windows)))
                usable = (pixels for pixels in shuffled if is_worth_indexing(pixels, len(windows)))
                for pixels in islice(usable, math.ceil(MOST_SAMPLES / len(files))):
                    yield Sample(file, pixels=scene_view(pixels, SPEC.size))
        except SkyprintError as error:  # indexing will name it
            errors.append(error)

    found = in_threads(lambda file: list(tiles_of(file)), files, min(cores(), 4))
    samples = list(at_most(list(chain.from_iterable(track(found, len(files), "Sampling"))), MOST_SAMPLES))
    if not samples:
        raise errors[0] if errors else SkyprintError("The images are empty: all their tiles are blank or nodata.")
    rng, extra = np.random.default_rng(0), islice(cycle(samples), max(FEWEST_SAMPLES - len(samples), 0))
    return samples + [Sample(own.path, pixels=varied_view(own.read(), SPEC.size, rng)) for own in extra]
