from argparse import Namespace

from skyprint.cli.arguments import (
    Commands,
    add_boxes,
    add_command,
    add_images,
    add_model,
    at_least,
    result_file,
    use_options,
)

COLUMNS = ["rank", "file", "type", "certainty"]


def register(commands: Commands) -> None:
    parser = add_command(commands, "label", "write proposed points and types beside images, as Labelme files", run)
    add_model(parser)
    add_images(parser)
    add_boxes(parser)
    parser.add_argument("--most", type=at_least(1), metavar="N", help="only for the N least certain images")
    parser.add_argument(
        "--out", type=result_file(".csv"), metavar="CSV", help="write the list of what to check here, not a table"
    )


def run(args: Namespace) -> None:
    from skyprint.aircraft.labelling import certainty, propose_labels
    from skyprint.aircraft.recognizer import Recognizer
    from skyprint.cli.skipped import skipping_bad_files
    from skyprint.cli.tables import print_table, save_table, short_path
    from skyprint.console import console
    from skyprint.data.tables import Row

    recognizer = Recognizer.load(args.model, **use_options(args))
    with skipping_bad_files() as skipped:
        answers = propose_labels(recognizer, args.images, args.most, args.boxes, args.box_class, skipped)
        path = str if args.out else short_path
        rows: list[Row] = [
            [rank, path(str(answer.file)), answer.type or "", round(certainty(answer), 3)]
            for rank, answer in enumerate(answers, 1)
        ]
        if rows:  # a second run must not empty the first one's list
            save_table(args.out, COLUMNS, rows) if args.out else print_table(COLUMNS, rows)
        console.print(f"Wrote {len(rows)} Labelme files. Images that had a .json file beside them were left alone.")
