"""Running most of a trunk in 8-bit integers, where that leaves the model's answers as they were."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
from onnxruntime.quantization import QuantType, quantize_static

from skyprint.console import console
from skyprint.data.saved_model import SavedModel
from skyprint.engines import GRAPHS
from skyprint.networks.catalogue import NETWORKS

FEWEST_VALIDATION_IMAGES = 8
CALIBRATION_IMAGES = 32
# Blocks up to this stride stay in float32; the boldest is tried first. ImageNet weights have outliers in early blocks.
FLOAT_STRIDES = (0, 4, 8)
QUANTISED = ["Conv", "Relu", "Add", "MaxPool", "Mul", "Sigmoid"]


def use_int8(
    saved: SavedModel, component: str, examples: list[list[np.ndarray]], answers_alike: Callable[[SavedModel], bool]
) -> SavedModel:
    """`saved` with the fastest int8 graph of `component` that `answers_alike`, or else as it is.

    `examples` are the network's inputs for single training images, which set the ranges of the integers.
    """
    key = f"{GRAPHS}.{component}"
    if key not in saved.arrays:
        return saved
    network = NETWORKS[component].from_saved(saved)
    for stride in FLOAT_STRIDES:
        model = onnx.load_from_string(saved.arrays[key].tobytes())
        blocks = [f"/{block.name}/" for block in network.trunk.blocks if block.stride > stride]
        names = [node.name for node in model.graph.node if _is_in_blocks(node.name, blocks)]
        if not names:
            break
        graph = np.frombuffer(_quantised(model, names, examples), np.uint8)
        settings = saved.settings[GRAPHS] | {f"{component}_int8_past_stride": stride}
        trial = replace(saved, settings=saved.settings | {GRAPHS: settings}, arrays=saved.arrays | {key: graph})
        if answers_alike(trial):
            console.print(f"{component}: int8 gives float32's answers on the validation images, and will run on CPUs")
            return trial
    console.print(f"{component}: int8 changes answers on the validation images, so it stays in float32")
    return saved


def _is_in_blocks(node: str, blocks: list[str]) -> bool:
    """The exporter names the block layer2.0 "/net/layer2/layer2.0/"."""
    _, _, within = node.partition("/net/")
    return "non_local" not in node and any(
        f"/{within}".startswith((block, block.partition(".")[0] + block)) for block in blocks
    )


def _quantised(model: onnx.ModelProto, names: list[str], examples: list[list[np.ndarray]]) -> bytes:
    feeds = (dict(zip([entry.name for entry in model.graph.input], inputs, strict=False)) for inputs in examples)
    with tempfile.TemporaryDirectory() as folder, _quiet():
        quantize_static(
            model,
            Path(folder, "int8.onnx"),
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            op_types_to_quantize=QUANTISED,
            nodes_to_quantize=names,
            per_channel=True,
            reduce_range=True,  # 8-bit weights overflow on processors without VNNI
            activation_type=QuantType.QUInt8,
        )
        return Path(folder, "int8.onnx").read_bytes()


@contextmanager
def _quiet() -> Iterator[None]:
    """ONNX Runtime's quantiser gives its advice through the root logger."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
