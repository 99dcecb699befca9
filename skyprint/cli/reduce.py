from argparse import Namespace
from pathlib import Path

from skyprint.cli.arguments import Commands, add_command, add_model_destination
from skyprint.cli.train import print_outcome


def register(commands: Commands) -> None:
    parser = add_command(commands, "reduce", "fit the reducer of a retrieval run again, alone", run, overrides=True)
    parser.add_argument("folder", type=Path, metavar="RUN", help="MODEL.run, or one of the trainings in it")
    add_model_destination(parser)
    parser.epilog = "Settings of the reducer can follow, as in --reducer.n_components=128."


def run(args: Namespace) -> None:
    from skyprint.training.pipelines import refit_reducer

    print_outcome("retrieval", refit_reducer(args.folder, args.out, args.overrides, args.overwrite), args.out)
