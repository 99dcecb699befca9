"""LightningCLI with skyprint's defaults. It is `skyprint fit`, and every stage of a pipeline."""

import logging
import warnings
from argparse import ArgumentError
from pathlib import Path
from typing import Any

import yaml
from lightning_fabric.utilities.exceptions import MisconfigurationException
from lightning_fabric.utilities.warnings import PossibleUserWarning
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.cli import LightningArgumentParser, LightningCLI, SaveConfigCallback
from pytorch_lightning.loggers import CSVLogger, Logger

from skyprint.errors import SkyprintError
from skyprint.training import tracking
from skyprint.training.checkpoint_io import SafeCheckpointIO
from skyprint.training.hardware import with_hardware
from skyprint.training.process_group import leave_at_exit
from skyprint.training.progress import TrainingProgress
from skyprint.training.run_folder import RunFolder, checkpoints

STRICT = {"exit_on_error": False, "allow_abbrev": False}
TRAINER_DEFAULTS = {
    "devices": 1,
    "use_distributed_sampler": False,  # the DataModules deal out the samples themselves
    "num_sanity_val_steps": 0,
    "enable_progress_bar": False,
    "enable_model_summary": False,
}


class SkyprintCLI(LightningCLI):
    def __init__(self, args: list[str], run: bool = True) -> None:
        _quieten_lightning()
        leave_at_exit()
        parser_options: dict[str, Any] = {**STRICT, "prog": "skyprint"}
        if run:
            parser_options |= {command: dict(STRICT) for command in self.subcommands()}
        try:
            super().__init__(
                args=args,
                run=run,
                seed_everything_default=0,
                trainer_defaults=TRAINER_DEFAULTS,
                parser_kwargs=parser_options,
                save_config_callback=_SaveConfigAndSplit,
                auto_configure_optimizers=False,
                load_from_checkpoint_support=False,
            )
        except (ArgumentError, MisconfigurationException) as error:
            raise SkyprintError(self.explain(" ".join(str(error).split()))) from error
        if run:
            tracking.finish(self.trainer)

    def explain(self, problem: str) -> str:
        return f"{problem}\nSee the options with `skyprint fit --config CONFIG --print_config`."

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument("--wandb", type=bool, default=False, help="Log to Weights & Biases as well as to CSV.")
        parser.add_argument("--reducer", type=Callback | None, help="The step that follows a retrieval fit.")
        parser.link_arguments("seed_everything", "data.init_args.seed")
        parser.link_arguments("seed_everything", "reducer.init_args.random_state")
        parser.link_arguments("model.init_args.network.size", "data.init_args.size")
        parser.link_arguments("model.init_args.network.posture", "data.init_args.posture")
        parser.link_arguments("data.classes", "model.init_args.classes", apply_on="instantiate")

    @property
    def settings(self) -> dict[str, Any]:
        """The whole config, as plain data."""
        config = self.config.get(str(self.subcommand), self.config)
        return yaml.safe_load(self._parser(self.subcommand).dump(config, skip_unset=False))

    @property
    def name(self) -> str:
        return type(self.model).__name__

    def _parse_ckpt_path(self) -> None:
        """A checkpoint gives weights only. Lightning would let it name classes, and override the command line."""

    def instantiate_classes(self) -> None:
        """Lightning's own calls a method that jsonargparse 5 has dropped."""
        try:
            self.config_init = self.parser.instantiate(self.config)
            self.datamodule, self.model = (self._get(self.config_init, key) for key in ("data", "model"))
            self.trainer = self.instantiate_trainer()
        except ValueError as error:  # jsonargparse wraps whatever a constructor or a link raises
            cause: BaseException = error
            while cause.__cause__ and not isinstance(cause, SkyprintError):
                cause = cause.__cause__
            raise SkyprintError(str(cause) if isinstance(cause, SkyprintError) else self.explain(str(cause))) from error

    def instantiate_trainer(self, **changes: Any) -> Trainer:
        config = with_hardware(dict(self._get(self.config_init, "trainer")) | changes)
        config["plugins"].append(SafeCheckpointIO())
        reducer = self._get(self.config_init, "reducer")
        config["callbacks"] = [
            *_as_list(config["callbacks"]),
            *_as_list(reducer),
            TrainingProgress(self.name),
        ]
        if config["enable_checkpointing"] is not False:
            config["callbacks"] += checkpoints()
        if "logger" not in changes:
            config["logger"] = self.loggers(Path(config["default_root_dir"] or ".")) + _as_list(config["logger"])
        return self._instantiate_trainer(config, [])

    def loggers(self, root: Path) -> list[Logger]:
        """The first decides the run folder."""
        loggers: list[Logger] = [CSVLogger(root)]
        if self._get(self.config, "wandb"):
            loggers.append(tracking.wandb_logger(root, self.name, self.settings))
        return loggers


class _SaveConfigAndSplit(SaveConfigCallback):
    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        folder = RunFolder.of(trainer)
        splits = getattr(getattr(trainer, "datamodule", None), "splits", None)
        if trainer.is_global_zero:
            folder.path.mkdir(parents=True, exist_ok=True)
            self.parser.save(self.config, folder.config, skip_unset=False, overwrite=True, multifile=False)
            if splits:
                folder.split.write_text(splits.to_json())


def _as_list(value: Any) -> list[Any]:
    return [] if value is None or isinstance(value, bool) else list(value) if isinstance(value, list) else [value]


def _quieten_lightning() -> None:
    """Drop its banners, and its advice about things that are done on purpose here."""
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", category=PossibleUserWarning)
    for message in ("LightningCLI's args", "Checkpoint directory", "Experiment logs directory", ".*LeafSpec"):
        warnings.filterwarnings("ignore", message)
