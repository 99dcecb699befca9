from argparse import Namespace
from pathlib import Path
from shlex import quote

from skyprint.cli.arguments import Commands, add_command, add_images, add_model


def register(commands: Commands) -> None:
    parser = add_command(commands, "index", "make a searchable index of scenes, or bring it up to date", run)
    add_model(parser)
    add_images(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="INDEX", help="the folder of the index")


def run(args: Namespace) -> None:
    from skyprint.data.files import find_images
    from skyprint.retrieval.embedder import Embedder
    from skyprint.retrieval.index import Index

    files = [file for path in args.images for file in find_images(path)]
    index = Index.create(args.out, Embedder.load(args.model, args.device))
    added = index.add(files)
    print(f"Embedded {added} new or changed images; {args.out} holds {len(index)}.")
    print(f"Next: skyprint search {quote(str(args.out))} IMAGES")
