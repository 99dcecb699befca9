from argparse import Namespace
from pathlib import Path

from skyprint.cli.arguments import Commands, add_command, add_images, add_model

SHOWN_VALUES = 4


def register(commands: Commands) -> None:
    parser = add_command(commands, "embed", "turn each scene into a vector", run)
    add_model(parser)
    add_images(parser)
    parser.add_argument("--out", type=Path, metavar="NPZ", help="write the arrays `files` and `vectors` here")


def run(args: Namespace) -> None:
    import numpy as np

    from skyprint.cli.tables import print_table, short_path
    from skyprint.console import console
    from skyprint.data.files import written_whole
    from skyprint.data.images import list_sources
    from skyprint.retrieval.embedder import Embedder

    files = [str(path) for path in list_sources(args.images)]
    embedder = Embedder.load(args.model, args.device)
    if args.out is None:
        starts = (" ".join(f"{v:+.3f}" for v in vector[:SHOWN_VALUES]) + " ..." for vector in embedder.embed(files))
        return print_table(["file", "vector"], zip(map(short_path, files), starts, strict=True))
    with written_whole(args.out) as partial, partial.open("wb") as file:
        np.savez(file, files=np.array(files), vectors=embedder.embed(files))
    console.print(f"Wrote {args.out}")
