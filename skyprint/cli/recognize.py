from argparse import Namespace
from pathlib import Path

from skyprint.cli.arguments import Commands, add_command, add_images, add_model


def register(commands: Commands) -> None:
    parser = add_command(commands, "recognize", "name the aircraft in each chip, with its points and heading", run)
    add_model(parser)
    add_images(parser)
    parser.add_argument("--out", type=Path, metavar="CSV", help="write all columns here, not a table")


def run(args: Namespace) -> None:
    from skyprint.aircraft.recognizer import Recognizer
    from skyprint.cli.tables import print_table, save_table, short_path
    from skyprint.data.points import POINTS

    answers = Recognizer.load(args.model, args.device).stream(args.images)
    columns = ["file", "type", "confidence", "heading_deg"]
    if args.out is None:
        shown = ([short_path(str(a.file)), a.type, f"{a.confidence:.2f}", round(a.heading_deg) % 360] for a in answers)
        return print_table(columns, shown)
    rows = (
        [str(a.file), a.type, round(a.confidence, 4), round(a.heading_deg, 2) % 360]
        + [round(value, 2) for name in POINTS for value in a.points[name]]
        for a in answers
    )
    save_table(args.out, columns + [f"{name}_{axis}" for name in POINTS for axis in "xy"], rows)
