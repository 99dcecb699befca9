from argparse import Namespace

from skyprint.cli.arguments import Commands, add_command, add_images, add_model, result_file, use_options

SHOWN_VALUES = 4


def register(commands: Commands) -> None:
    parser = add_command(commands, "embed", "turn each scene into a vector", run)
    add_model(parser)
    add_images(parser)
    parser.add_argument(
        "--out", type=result_file(".npz"), metavar="NPZ", help="write the arrays `files` and `vectors` here"
    )


def run(args: Namespace) -> None:
    import numpy as np

    from skyprint.cli.skipped import skipping_bad_files
    from skyprint.cli.tables import print_table, short_path
    from skyprint.console import console
    from skyprint.data.files import written_whole
    from skyprint.retrieval.embedder import Embedder

    embedder = Embedder.load(args.model, **use_options(args))
    with skipping_bad_files() as skipped:
        found = ((str(own.file), own.vector) for own in skipped.unless_all(embedder.stream(args.images, skipped)))
        if args.out is None:
            rows = (
                [short_path(f), " ".join(f"{v:+.3f}" for v in vector[:SHOWN_VALUES]) + " ..."] for f, vector in found
            )
            return print_table(["file", "vector"], rows)
        with written_whole(args.out) as partial, partial.open("wb") as file:
            files, vectors = zip(*found, strict=True)
            np.savez(file, files=np.array(files), vectors=np.stack(vectors))
        console.print(f"Wrote {args.out}")
