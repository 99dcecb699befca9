from argparse import Namespace
from pathlib import Path

from skyprint.cli.arguments import Commands, add_command, add_images, at_least

COLUMNS = ["query", "rank", "file", "distance"]


def register(commands: Commands) -> None:
    parser = add_command(commands, "search", "find the indexed scenes that are most like each image", run)
    parser.add_argument("index", type=Path, metavar="INDEX", help="a folder that `index` wrote")
    add_images(parser)
    parser.add_argument("-k", type=at_least(1), default=10, help="hits for each image (default: 10)")
    parser.add_argument("--out", type=Path, metavar="CSV", help="write the hits here, not a table")


def run(args: Namespace) -> None:
    from skyprint.cli.tables import print_table, save_table, short_path
    from skyprint.data.images import list_sources
    from skyprint.retrieval.index import Index

    queries = [str(path) for path in list_sources(args.images)]
    results = zip(queries, Index.open(args.index, args.device).stream(queries, args.k), strict=True)
    ranked = ((query, rank, hit) for query, hits in results for rank, hit in enumerate(hits, 1))
    if args.out is None:
        return print_table(COLUMNS, ([short_path(q), r, short_path(h.file), f"{h.distance:.4f}"] for q, r, h in ranked))
    save_table(args.out, COLUMNS, ([query, rank, hit.file, round(hit.distance, 6)] for query, rank, hit in ranked))
