from argparse import Namespace
from pathlib import Path

from skyprint.cli.arguments import Commands, add_command, add_data, add_device, add_model, runs_beside


def register(commands: Commands) -> None:
    parser = add_command(commands, "evaluate", "score a model on a labelled folder, with pictures", run)
    add_model(parser)
    add_data(parser)
    add_device(parser)
    parser.add_argument("--gallery", type=Path, metavar="FOLDER", help="the scenes to search (default: train/)")
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="for the pictures (default: in MODEL.run/)")


def run(args: Namespace) -> None:
    from skyprint.reports.evaluation import evaluate
    from skyprint.reports.report import describe_figures

    report = evaluate(args.model, args.data, args.gallery, args.device)
    print(describe_figures(report.figures))
    folder = args.out or runs_beside(args.model) / f"evaluation-{args.data.resolve().name}"
    report.write(folder)
    print(f"Pictures: {folder}")
