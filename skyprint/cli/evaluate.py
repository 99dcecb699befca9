from argparse import Namespace
from pathlib import Path

from skyprint.cli.arguments import Commands, add_command, add_data, add_device, add_model, runs_beside


def register(commands: Commands) -> None:
    parser = add_command(commands, "evaluate", "score a model on labelled data, and write a report", run)
    add_model(parser)
    add_data(parser)
    add_device(parser)
    parser.add_argument("--gallery", type=Path, metavar="FOLDER", help="the scenes to search (default: train/)")
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="for the report (default: in MODEL.run/)")


def run(args: Namespace) -> None:
    from skyprint.data.reading import Reading
    from skyprint.data.saved_model import SavedModel
    from skyprint.reports.evaluation import evaluate
    from skyprint.reports.report import PAGE, describe_figures

    saved = SavedModel.load(args.model, "aircraft", "retrieval")
    report = evaluate(
        saved, args.data, Reading.of(saved, args.bands, args.range), args.points, args.gallery, args.device
    )
    print(describe_figures(report.figures))
    folder = args.out or runs_beside(args.model) / f"evaluation-{args.data.resolve().name}"
    report.write(folder)
    print(f"Report: {folder / PAGE}")
