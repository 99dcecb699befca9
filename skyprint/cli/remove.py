from argparse import Namespace

from skyprint.cli.arguments import Commands, add_command, add_index
from skyprint.errors import SkyprintError


def register(commands: Commands) -> None:
    parser = add_command(commands, "remove", "take images out of an index; the files themselves stay", run)
    add_index(parser)
    parser.add_argument("paths", nargs="*", metavar="PATH", help="indexed files, or folders of them")
    parser.add_argument("--missing", action="store_true", help="only files that were deleted from their folder")


def run(args: Namespace) -> None:
    if not (args.paths or args.missing):
        raise SkyprintError("Name the files or folders to remove, or give --missing.")

    from skyprint.retrieval.hits import under
    from skyprint.retrieval.index import Index

    index = Index.open(args.index, "cpu")
    unknown = [path for path in args.paths if path and not index.store.count(under(path))]
    removed = index.remove(args.paths, args.missing)
    print(f"Removed {removed} images or tiles; {args.index} holds {len(index)}.")
    if unknown:
        raise SkyprintError(f"{args.index} holds nothing under {', '.join(unknown)}. Give a path as hits name it.")
