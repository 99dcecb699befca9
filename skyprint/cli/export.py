from argparse import Namespace
from pathlib import Path

from skyprint.cli.arguments import Commands, add_command, add_model


def register(commands: Commands) -> None:
    parser = add_command(commands, "export", "write a model's networks as ONNX files", run)
    add_model(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="a new or empty folder")


def run(args: Namespace) -> None:
    from skyprint.networks.export import export

    print(f"Wrote {', '.join(path.name for path in export(args.model, args.out))} to {args.out}")
