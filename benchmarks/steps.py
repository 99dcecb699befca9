"""Each module's training step as skyprint runs it, beside a stock float32 loop over the same network and batches.

It is for GPUs, where `embed` and its peer in the other groups run on the GPU too. It runs on a CPU as well.
"""

import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.measure import Cost, Row, apart
from benchmarks.workbench import Workbench

JOBS = {"detector": "aircraft", "classifier": "aircraft", "retrieval": "retrieval"}
WARM_UP = 3


def steps(bench: Workbench) -> Iterator[Row]:
    for name, job in JOBS.items():
        data = bench.generated("aircraft", 96) if job == "aircraft" else bench.generated("scenes", 104)
        ours, peer = apart(_train, name, data, bench.folder)
        yield Row(f"a training step of the {name} stage", ours, "float32 loop", peer)


def _train(name: str, data: Path, folder: Path) -> list[Cost]:
    import torch
    from pytorch_lightning import Callback

    from skyprint.training.pipelines import Job

    count = 300 if torch.cuda.is_available() else 8
    overrides = {"model.weights": "random", "data.steps_per_epoch": str(WARM_UP + count)}
    stage = Job(data, folder, overrides=overrides).stage(JOBS[name], name)
    times: list[float] = []

    def note_time(*_: Any) -> None:
        if torch.cuda.is_available() and len(times) % (WARM_UP + count) in (WARM_UP - 1, WARM_UP + count - 1):
            torch.cuda.synchronize()  # only at the two ends: in between, the GPU works while Python goes on
        times.append(time.perf_counter())

    def cost() -> Cost:
        seconds = (times[-1] - times[-1 - count]) / count
        return Cost(seconds, note=f"{stage.datamodule.batch_size / seconds:.0f} images/s on {device}")

    clock = Callback()
    clock.on_train_batch_end = note_time  # type: ignore[method-assign, assignment]
    trainer = stage.instantiate_trainer(max_epochs=1, limit_val_batches=0, logger=False, enable_checkpointing=False)
    trainer.callbacks = [clock]  # type: ignore[attr-defined]
    trainer.fit(stage.model, stage.datamodule)
    device = trainer.strategy.root_device
    ours = cost()

    module = stage.model.to(device).train()
    optimizer = torch.optim.AdamW(module.parameters())
    for batch in islice(stage.datamodule.train_dataloader(), WARM_UP + count):
        optimizer.zero_grad()
        module.training_loss({key: value.to(device) for key, value in batch.items()}).backward()
        optimizer.step()
        note_time()
    return [ours, cost()]
