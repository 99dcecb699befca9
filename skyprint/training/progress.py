"""Progress of a fit: one bar for all its steps, and a line for each validation."""

from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer

from skyprint.console import console, progress_bar


class TrainingProgress(Callback):
    def __init__(self, name: str) -> None:
        self.name = name
        self.bar = progress_bar()

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        steps = trainer.estimated_stepping_batches
        self.task = self.bar.add_task(self.name, total=steps, completed=trainer.global_step)
        if trainer.is_global_zero:
            devices = f"{trainer.world_size} x {trainer.strategy.root_device.type}, {trainer.precision}"
            resumed = f", resumed after {trainer.global_step}" if trainer.global_step else ""
            console.print(f"{self.name}: {steps} steps on {devices}{resumed}")
            self.bar.start()

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        self.bar.update(self.task, completed=trainer.global_step)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.is_global_zero:
            logged = trainer.callback_metrics.items()
            figures = "  ".join(f"{name} {float(value):.4g}" for name, value in logged if name.startswith("val_"))
            console.print(f"  epoch {trainer.current_epoch + 1}/{trainer.max_epochs}  {figures}")

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._stop()

    def on_exception(self, trainer: Trainer, pl_module: LightningModule, exception: BaseException) -> None:
        self._stop()

    def _stop(self) -> None:
        if not self.bar.disable:
            self.bar.stop()
