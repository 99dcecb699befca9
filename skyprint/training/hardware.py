"""Trainer settings that follow from the machine and from how the process was launched."""

import ctypes
import os
import platform
from typing import Any

import torch
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from lightning_fabric.plugins.environments.slurm import SLURMEnvironment
from pytorch_lightning.plugins import LayerSync
from timm.layers import convert_sync_batchnorm
from torch import nn

from skyprint.errors import SkyprintError


def with_hardware(config: dict[str, Any]) -> dict[str, Any]:
    """The Trainer's arguments, with what was left open filled in."""
    config = config | launched_layout()
    on_gpu = config["accelerator"] in ("auto", "gpu", "cuda") and torch.cuda.is_available()
    if str(config["devices"]).isdecimal():  # the command line gives text
        config["devices"] = int(config["devices"])
    devices = config["devices"]
    if on_gpu and isinstance(devices, int) and devices > torch.cuda.device_count():
        raise SkyprintError(f"This machine has {torch.cuda.device_count()} GPUs, not {devices}. Lower --devices.")
    plugins = config["plugins"] or []
    config["plugins"] = plugins = list(plugins) if isinstance(plugins, list) else [plugins]
    if SLURMEnvironment.detect() and os.environ["SLURM_NTASKS"] == "1" and "TORCHELASTIC_RUN_ID" not in os.environ:
        plugins.append(LightningEnvironment())  # one task starts its own ranks; SLURM will not
    if on_gpu and (devices != 1 or config["num_nodes"] > 1) and not config["sync_batchnorm"]:
        plugins.append(SharedBatchNorm())
    if not on_gpu:
        keep_freed_memory()
    config["precision"] = config["precision"] or best_precision(on_gpu)
    return config


class SharedBatchNorm(LayerSync):
    """Statistics over all GPUs. Lightning's own conversion would drop the activations inside timm's norms."""

    def apply(self, model: nn.Module) -> nn.Module:
        return convert_sync_batchnorm(model)

    def revert(self, model: nn.Module) -> nn.Module:
        return model  # outside training it is a plain batch norm


def launched_layout() -> dict[str, int]:
    """Under torchrun or srun the processes exist already, and Lightning must be told their layout."""
    if "TORCHELASTIC_RUN_ID" in os.environ:
        devices = int(os.environ["LOCAL_WORLD_SIZE"])
        return {"devices": devices, "num_nodes": int(os.environ["WORLD_SIZE"]) // devices}
    if SLURMEnvironment.detect() and (tasks := int(os.environ["SLURM_NTASKS"])) > 1:
        nodes = int(os.environ["SLURM_NNODES"])
        os.environ.setdefault("SLURM_NTASKS_PER_NODE", str(tasks // nodes))  # Lightning refuses --ntasks alone
        return {"devices": tasks // nodes, "num_nodes": nodes}
    return {}


def keep_freed_memory() -> None:
    """glibc hands each large tensor back to the system, and faulting its pages in again costs a third of a step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4
        ctypes.CDLL(None).mallopt(mmap_max, 0)
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)


def best_precision(on_gpu: bool) -> str:
    if on_gpu:
        return "bf16-mixed" if torch.cuda.is_bf16_supported(including_emulation=False) else "16-mixed"
    # Without these instructions bfloat16 is emulated, and slower than float32.
    return "bf16-mixed" if torch.cpu._is_avx512_bf16_supported() else "32-true"
