"""Imports point one way, and using a model loads nothing that only training needs."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest
import torch

ROOT = Path(__file__).parents[1]
TOP_LEVEL = ("lightning_modules", "datamodules", "callbacks")
LAYERS = [{"networks", "reduction", "data"}, {"aircraft", "retrieval"}, {"training", "reports"}, {"web"}, {"cli"}]


def imports(folder):
    names = set()
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                names |= {f"{node.module}.{alias.name}" for alias in node.names}
    assert names
    return {name.removeprefix("skyprint.").split(".")[0] for name in names}


@pytest.mark.parametrize("level", range(4))
def test_no_layer_imports_one_above_it(level):
    for package in LAYERS[level]:
        assert not imports(f"skyprint/{package}") & set().union(*LAYERS[level + 1 :])


@pytest.mark.parametrize("folder", ["skyprint", *TOP_LEVEL])
def test_the_top_level_folders_are_named_only_in_yaml(folder):
    assert not imports(folder) & set(TOP_LEVEL)


def loaded_by(*commands):
    code = f"""
import contextlib, sys
from skyprint.cli import main
for command in {[[str(word) for word in command] for command in commands]}:
    with contextlib.suppress(SystemExit):
        assert main(command) == 0
print(*sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return set(done.stdout.splitlines()[-1].split())


def test_using_a_model_loads_no_training_library(aircraft_model, retrieval_model, few_scenes, tmp_path):
    loaded = loaded_by(
        ["recognize", aircraft_model, few_scenes],
        ["embed", retrieval_model, few_scenes],
        ["index", retrieval_model, few_scenes, "--out", tmp_path / "index"],
        ["search", tmp_path / "index", few_scenes],
    )
    assert "lancedb" in loaded
    assert not loaded & {"pytorch_lightning", "lightning_fabric", "wandb", "albumentations", "umap", "numba"}
    assert "torch" not in loaded or torch.cuda.is_available()


def test_nor_does_running_it_on_pytorch():
    code = "import sys, skyprint.networks.catalogue; assert not {'wandb', 'pytorch_lightning'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_help_loads_nothing_heavy():
    assert not loaded_by(["--help"], ["recognize"]) & {"numpy", "torch", "rich"}
