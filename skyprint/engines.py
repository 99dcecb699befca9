"""Running a saved network on NumPy arrays: through its compiled graph on a CPU, and through PyTorch elsewhere.

Both compute the network's `infer`. The first needs no PyTorch, whose import takes longer than most answers.
"""

import ctypes
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from skyprint.data.batches import Pace, cores
from skyprint.data.saved_model import SavedModel
from skyprint.errors import SkyprintError

if TYPE_CHECKING:
    from skyprint.networks.network import Network

GRAPHS = "graphs"  # the component that holds an ONNX graph for each network
GPU_PACE = Pace(batch_size=32, workers=min(cores(), 8))


class Engine:
    """`settings` are the network's own: its spec, and for the classifier its classes."""

    pace: Pace

    def __init__(self, settings: dict[str, object]) -> None:
        self.settings = settings
        self.spec = SimpleNamespace(**settings["spec"])  # type: ignore[arg-type]

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        raise NotImplementedError


def load_engine(saved: SavedModel, component: str, device: str | None = None) -> Engine:
    """On a GPU if there is one, unless `device` says otherwise."""
    device = device or default_device()
    graph = saved.arrays_of(GRAPHS).get(component)
    if device == "cpu" and graph is not None:
        return CompiledEngine(saved.settings[component], graph.tobytes())
    from skyprint.networks.catalogue import NETWORKS

    return TorchEngine(NETWORKS[component].from_saved(saved, device))


class CompiledEngine(Engine):
    # Small batches stay in the processor's cache, and a worker for each core hides the reading of files.
    pace = Pace(batch_size=2, workers=cores())

    def __init__(self, settings: dict[str, object], graph: bytes) -> None:
        import onnxruntime

        super().__init__(settings)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        try:
            self.session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # its errors share no base class
            raise SkyprintError(f"The model's graph does not load ({error}). Upgrade onnxruntime.") from error
        self.names = [entry.name for entry in self.session.get_inputs()]

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        # A graph drops an input that it does not use, such as the boxes of a classifier without parts.
        return self.session.run(None, dict(zip(self.names, map(np.ascontiguousarray, inputs), strict=False)))


class TorchEngine(Engine):
    def __init__(self, network: Network[Any]) -> None:
        super().__init__(network.settings)
        self.network, self.pace = network, network.pace

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return self.network.run(*inputs)


def default_device() -> str:
    return "cuda" if _has_gpu() else "cpu"


def _has_gpu() -> bool:
    for driver in ("libcuda.so.1", "nvcuda.dll"):  # without one there is no need to import PyTorch and ask
        try:
            ctypes.CDLL(driver)
        except OSError:
            continue
        import torch

        return torch.cuda.is_available()
    return False
