from argparse import Namespace
from functools import partial
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING

from skyprint.cli.arguments import (
    Commands,
    add_command,
    add_job,
    add_model_destination,
    add_wandb,
    at_least,
    job_of,
    runs_beside,
)

if TYPE_CHECKING:
    from skyprint.training.pipelines import Outcome

SUMMARIES = {
    "aircraft": "train a keypoint detector, then an aircraft classifier",
    "retrieval": "train a scene backbone, then its reducer",
}
NEXT = {
    "aircraft": "skyprint recognize {} IMAGES --out results.csv",
    "retrieval": "skyprint index {} IMAGES --out INDEX",
}


def register(commands: Commands) -> None:
    for kind, summary in SUMMARIES.items():
        parser = add_command(commands, f"train-{kind}", summary, partial(run, kind), overrides=True)
        add_job(parser)
        add_model_destination(parser)
        parser.add_argument("--seed", type=at_least(0), default=0, metavar="N", help="repeats a run (default: 0)")
        add_wandb(parser)
        parser.add_argument("--no-int8", action="store_true", help="keep the model in float32 on CPUs too")
        parser.add_argument("--print-config", action="store_true", help="show every setting, and do not train")


def run(kind: str, args: Namespace) -> None:
    job = job_of(args, runs_beside(args.out), seed=args.seed, wandb=args.wandb, int8=not args.no_int8)

    import yaml

    from skyprint.training.pipelines import train_aircraft, train_retrieval
    from skyprint.training.recipes import STAGES

    if args.print_config:
        print(yaml.safe_dump({name: job.stage(kind, name).settings for name in STAGES[kind]}, sort_keys=False))
    elif outcome := (train_aircraft if kind == "aircraft" else train_retrieval)(job, args.out, args.overwrite):
        print_outcome(kind, outcome, args.out)


def print_outcome(kind: str, outcome: Outcome, model: Path) -> None:
    from skyprint.reports.report import PAGE, describe_figures

    for part, figures in outcome.figures.items():
        print(f"{'Validation' if part == 'val' else 'Test'}, {describe_figures(figures)}")
    page = outcome.report / list(outcome.figures)[-1] / PAGE
    print(f"Model:  {model}\nReport: {page}\nNext:   {NEXT[kind].format(quote(str(model)))}")
