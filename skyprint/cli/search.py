from argparse import Namespace
from pathlib import Path

from skyprint.cli.arguments import Commands, add_command, add_images, at_least, use_options

COLUMNS = ["query", "rank", "file", "distance"]


def register(commands: Commands) -> None:
    parser = add_command(commands, "search", "find the indexed scenes that are most like each image", run)
    parser.add_argument("index", type=Path, metavar="INDEX", help="a folder that `index` wrote")
    add_images(parser)
    parser.add_argument("-k", type=at_least(1), default=10, help="hits for each image (default: 10)")
    parser.add_argument("--no-rerank", action="store_true", help="order by the vectors alone, from one view: faster")
    parser.add_argument("--out", type=Path, metavar="CSV", help="write the hits here, not a table")


def run(args: Namespace) -> None:
    from skyprint.cli.skipped import skipping_bad_files
    from skyprint.cli.tables import print_table, save_table, short_path
    from skyprint.retrieval.index import Index

    index = Index.open(args.index, **use_options(args))
    with skipping_bad_files() as skipped:
        results = skipped.unless_all(index.stream(args.images, args.k, not args.no_rerank, skipped))
        ranked = ((str(query), rank, hit) for query, hits in results for rank, hit in enumerate(hits, 1))
        if args.out is None:
            print_table(COLUMNS, ([short_path(q), r, short_path(h.file), f"{h.distance:.4f}"] for q, r, h in ranked))
        else:
            save_table(args.out, COLUMNS, ([q, r, hit.file, round(hit.distance, 6)] for q, r, hit in ranked))
