from argparse import Namespace
from pathlib import Path

from skyprint.cli.arguments import Commands, add_command, add_job, add_wandb, at_least, job_of
from skyprint.errors import SkyprintError


def register(commands: Commands) -> None:
    parser = add_command(commands, "experiment", "rerun a table of either paper on your data", run, overrides=True)
    parser.add_argument("name", metavar="NAME", help="such as aircraft-ablation or retrieval-reducers, or a YAML file")
    add_job(parser)
    add_wandb(parser)
    parser.add_argument("--seeds", type=at_least(1), metavar="N", help="how many (default: the experiment's)")
    parser.add_argument("--out", type=Path, default=Path("experiments"), metavar="FOLDER", help="default: experiments")


def run(args: Namespace) -> None:
    from dataclasses import replace

    job = job_of(args, args.out / "runs", wandb=args.wandb)

    from skyprint.training.experiments import Experiment, run_experiment

    experiment = Experiment.load(args.name)
    if outcome := run_experiment(replace(experiment, seeds=args.seeds or experiment.seeds), job):
        comparison, skipped = outcome
        stem = args.out / experiment.name
        comparison.write(stem)
        print(f"{comparison.markdown()}\nWrote {stem}.md, .csv and .png")
        if skipped:
            raise SkyprintError("\n".join(["Some trials could not be run.", *skipped]))
