"""One fit of a pipeline, in a folder named after all that decides its result.

So a finished stage is reused, an interrupted one resumes, and other settings never overwrite either.
"""

import hashlib
import json
from functools import cached_property
from pathlib import Path
from typing import Any

from pytorch_lightning import seed_everything
from pytorch_lightning.loggers import CSVLogger, Logger

from skyprint.console import console
from skyprint.data.saved_model import SavedModel, is_model
from skyprint.data.splits import Splits
from skyprint.errors import SkyprintError
from skyprint.training import tracking
from skyprint.training.lightning_cli import SkyprintCLI
from skyprint.training.run_folder import RunFolder

PLACEMENT = ("accelerator", "devices", "num_nodes", "strategy")


class Stage(SkyprintCLI):
    def __init__(self, name: str, args: list[str], runs: Path) -> None:
        self._name, self._runs = name, runs
        super().__init__(args, run=False)

    @property
    def name(self) -> str:
        return self._name

    @property
    def splits(self) -> Splits:
        return self.datamodule.splits

    @cached_property
    def folder(self) -> RunFolder:
        settings = self.settings
        del settings["wandb"], settings["reducer"], settings["data"]["init_args"]["workers"]
        for key in PLACEMENT:
            del settings["trainer"][key]
        if (weights := Path(self.model.weights)).is_file():
            settings["weights_changed"] = weights.stat().st_mtime_ns
        digest = hashlib.sha256((json.dumps(settings, sort_keys=True) + self.splits.fingerprint()).encode())
        return RunFolder(self._runs / f"{self.name}-{digest.hexdigest()[:10]}")

    @property
    def is_trained(self) -> bool:
        return is_model(self.folder.network)

    @property
    def is_leader(self) -> bool:
        """Whether this is the one process, of all that run the pipeline, that writes its results."""
        return self.trainer.is_global_zero

    def explain(self, problem: str) -> str:
        return f"In the {self.name} stage: {problem}\n`--print-config` lists the options of each stage."

    def loggers(self, root: Path) -> list[Logger]:
        return [CSVLogger(self.folder.path, name="", version="")]

    def check_weights(self) -> None:
        """Fail now, not after the stages before this one, if the starting weights cannot be had."""
        if not self.is_trained and not self.folder.last.exists():
            self.model.load_starting_weights()

    def check_all_labelled(self) -> None:
        splits = self.splits
        if bare := next((sample for sample in splits.train + splits.val + splits.test if not sample.label), None):
            raise SkyprintError(f"{bare.name} has no class. A comparison needs one for each image, and two in all.")

    def train(self, wandb_config: dict[str, Any] | None = None, offline: bool = False) -> None:
        if self.is_trained:
            if self.is_leader:
                console.print(f"{self.name}: trained already, in {self.folder.path}")
            return
        if self.is_leader:
            self._keep_earlier_curves()
            if self.config["wandb"]:
                config = self.settings | (wandb_config or {})
                self.trainer.loggers.append(tracking.wandb_logger(self.folder.path, self.name, config, offline))
        seed_everything(self.config["seed_everything"], verbose=False)
        resume = self.folder.last if self.folder.last.exists() else None
        self.trainer.fit(self.model, self.datamodule, ckpt_path=resume, weights_only=True)
        tracking.finish(self.trainer)

    def drop_reducer(self) -> None:
        self.trainer.callbacks.remove(self.config_init["reducer"])  # type: ignore[attr-defined]

    def repeat_after_fit(self) -> None:
        """Run what follows a fit on the best checkpoint: Lightning calls those hooks after no epochs, too."""
        self.save_config_callback = None
        seed_everything(self.config["seed_everything"], verbose=False)
        self.trainer = self.instantiate_trainer(max_epochs=0, logger=False, default_root_dir=self.folder.path)
        self.trainer.fit(self.model, self.datamodule)

    def network(self) -> SavedModel:
        return SavedModel.load(self.folder.network, self.model.network.component)

    def _keep_earlier_curves(self) -> None:
        """CSVLogger would delete those of the run that is being resumed."""
        self.folder.path.mkdir(parents=True, exist_ok=True)
        curves = self.folder.path / "metrics.csv"
        if curves.exists():
            curves.rename(curves.with_stem(f"metrics-{len(list(self.folder.path.glob('metrics*.csv')))}"))
