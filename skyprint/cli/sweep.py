import os
from argparse import SUPPRESS, Namespace
from pathlib import Path
from shlex import quote

from skyprint.cli.arguments import Commands, add_command, add_job, at_least, job_of


def register(commands: Commands) -> None:
    parser = add_command(commands, "sweep", "rank the positions of the non-local block", run, overrides=True)
    add_job(parser)
    parser.add_argument("--config", type=Path, metavar="YAML", help="a W&B grid sweep (default: sweep_nonlocal.yaml)")
    parser.add_argument("--out", type=Path, default=Path("sweep"), metavar="FOLDER", help="default: sweep")
    parser.add_argument("--online", action="store_true", help="use W&B's agent if logged in, not offline runs")
    # What the agent passes for each trial.
    parser.add_argument("--trial", action="store_true", help=SUPPRESS)
    parser.add_argument("--seed", type=at_least(0), default=0, help=SUPPRESS)


def run(args: Namespace) -> None:
    # Each of the agent's sweeps has a folder of its own: a reused trial would report nothing to it.
    job = job_of(args, args.out / os.environ.get("WANDB_SWEEP_ID", ""), seed=args.seed)

    from skyprint.training import sweeps, tracking

    if args.trial:
        sweeps.run_trial(job, {}, offline=False)
        return
    sweep = sweeps.Sweep.load(args.config)
    if args.online and tracking.is_logged_in():
        sweeps.run_by_agent(sweep, job)
    elif ranking := sweeps.run_locally(sweep, job):
        ranking.write(args.out / "ranking")
        print(f"{ranking.markdown()}\nWrote {args.out / 'ranking'}.md, .csv and .png")
        print(f"To upload the runs: wandb sync {quote(str(args.out))}/*/wandb/offline-run-*")
