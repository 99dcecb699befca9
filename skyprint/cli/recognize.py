from argparse import Namespace
from typing import TYPE_CHECKING

from skyprint.cli.arguments import Commands, add_boxes, add_command, add_images, add_model, result_file, use_options

if TYPE_CHECKING:
    from skyprint.aircraft.recognizer import Recognition
    from skyprint.data.tables import Row

COLUMNS = ["file", "type", "confidence", "heading_deg"]
BOX_COLUMNS = ["box_x", "box_y", "box_width", "box_height", "box_label"]


def register(commands: Commands) -> None:
    parser = add_command(commands, "recognize", "name the aircraft in each chip, with its points and heading", run)
    add_model(parser)
    add_images(parser)
    add_boxes(parser)
    parser.add_argument("--out", type=result_file(".csv"), metavar="CSV", help="write all columns here, not a table")


def run(args: Namespace) -> None:
    from skyprint.aircraft.recognizer import Recognizer
    from skyprint.cli.skipped import skipping_bad_files
    from skyprint.cli.tables import print_table, save_table
    from skyprint.data.points import POINTS

    recognizer = Recognizer.load(args.model, **use_options(args))
    with skipping_bad_files() as skipped:
        answers = skipped.unless_all(recognizer.stream(args.images, args.boxes, args.box_class, skipped))
        if args.out is None:
            print_table([*COLUMNS, "uncertain"] + ["box"] * bool(args.boxes), map(_shown, answers))
        else:
            columns = [*COLUMNS, *(f"{name}_{axis}" for name in POINTS for axis in "xy"), "uncertain", "doubt"]
            save_table(args.out, columns + BOX_COLUMNS * bool(args.boxes), map(_saved, answers))


def _shown(answer: Recognition) -> Row:
    from skyprint.cli.tables import short_path

    return [
        short_path(str(answer.file)),
        answer.type or "",
        f"{answer.confidence:.2f}" if answer.confidence else "",
        round(answer.heading_deg) % 360,
        "yes" if answer.uncertain else "no",
        *([",".join(f"{value:.0f}" for value in answer.box[:4])] if answer.box else []),
    ]


def _saved(answer: Recognition) -> Row:
    return [
        str(answer.file),
        answer.type or "",
        round(answer.confidence, 4) if answer.confidence else "",
        round(answer.heading_deg, 2) % 360,
        *(round(value, 2) for point in answer.points.values() for value in point),
        int(answer.uncertain),
        round(answer.doubt, 4),
        *(value if isinstance(value, str) else round(value, 2) for value in answer.box or ()),
    ]
