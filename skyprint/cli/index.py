from argparse import Namespace
from pathlib import Path
from shlex import quote

from skyprint.cli.arguments import Commands, add_command, add_images, add_model, use_options


def register(commands: Commands) -> None:
    parser = add_command(commands, "index", "make a searchable index of scenes, or bring it up to date", run)
    add_model(parser)
    add_images(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="INDEX", help="the folder of the index")


def run(args: Namespace) -> None:
    from skyprint.cli.skipped import skipping_bad_files
    from skyprint.retrieval.embedder import Embedder
    from skyprint.retrieval.index import Index

    index = Index.create(args.out, Embedder.load(args.model, **use_options(args)))
    with skipping_bad_files() as skipped:
        added = index.add(args.images, skipped)
        print(f"Embedded {added} new or changed images; {args.out} holds {len(index)}.")
        if len(index):
            print(f"Next: skyprint search {quote(str(args.out))} IMAGES")
