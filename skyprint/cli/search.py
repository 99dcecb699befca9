from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skyprint.cli.arguments import (
    Commands,
    add_command,
    add_images,
    add_index,
    at_least,
    numbers,
    result_file,
    use_options,
)

if TYPE_CHECKING:
    from skyprint.retrieval.hits import Hit

COLUMNS = ["query", "rank", "file", "distance", "x", "y", "width", "height", "lon", "lat"]
GEOJSON = (".geojson", ".json")


def register(commands: Commands) -> None:
    parser = add_command(commands, "search", "find the indexed scenes that are most like each image", run)
    add_index(parser)
    add_images(parser)
    parser.add_argument("-k", type=at_least(1), default=10, help="hits for each image (default: 10)")
    parser.add_argument("--window", type=numbers(int), metavar="X,Y,W,H", help="search for this part of each image")
    parser.add_argument("--folder", type=Path, help="only hits under this folder, or in this file")
    parser.add_argument("--label", metavar="NAME", help="only hits whose file is in a folder of this name")
    parser.add_argument("--bbox", type=numbers(float), metavar="W,S,E,N", help="only hits within these degrees")
    parser.add_argument("--no-rerank", action="store_true", help="order by the vectors alone, from one view: faster")
    parser.add_argument(
        "--out",
        type=result_file(".csv", *GEOJSON),
        metavar="FILE",
        help="write the hits to a .csv or .geojson, not a table",
    )


def run(args: Namespace) -> None:
    from skyprint.cli.skipped import skipping_bad_files
    from skyprint.cli.tables import save_table
    from skyprint.console import console
    from skyprint.data.files import absolute
    from skyprint.retrieval.geojson import write_geojson
    from skyprint.retrieval.hits import condition
    from skyprint.retrieval.index import Index

    index = Index.open(args.index, **use_options(args))
    filters = {"folder": args.folder, "label": args.label, "bbox": args.bbox}
    if (where := condition(**filters)) and not index.store.count(where):
        under = f" The folder is {absolute(args.folder)}." if args.folder else ""
        placed = " A box passes only images with a georeference." if args.bbox else ""
        console.print(f"Nothing in {args.index} passes the filters.{under}{placed}")
    with skipping_bad_files() as skipped:
        results = index.stream(args.images, args.k, not args.no_rerank, skipped, args.window, **filters)
        ranked = (
            (hit, _row(str(query), rank, hit))
            for query, hits in skipped.unless_all(results)
            for rank, hit in enumerate(hits, 1)
        )
        if args.out is None:
            _print([row for _, row in ranked])
        elif args.out.suffix.lower() in GEOJSON:
            write_geojson(args.out, ranked)
            console.print(f"Wrote {args.out}")
        else:
            save_table(args.out, COLUMNS, (list(row.values()) for _, row in ranked))


def _row(query: str, rank: int, hit: Hit) -> dict[str, Any]:
    return dict(
        zip(COLUMNS, (query, rank, hit.file, round(hit.distance, 6), *hit.window, hit.lon, hit.lat), strict=True)
    )


def _print(rows: list[dict[str, Any]]) -> None:
    """Without the columns that say nothing of whole images, or of those without a georeference."""
    from skyprint.cli.tables import print_table, short_path

    are_tiles, are_placed = any(row["x"] or row["y"] for row in rows), any(row["lon"] is not None for row in rows)
    columns = COLUMNS[:4] + COLUMNS[4:8] * are_tiles + COLUMNS[8:] * are_placed
    for row in rows:
        row |= {name: short_path(row[name]) for name in ("query", "file")} | {"distance": f"{row['distance']:.4f}"}
        row |= {name: "" if row[name] is None else f"{row[name]:.5f}" for name in ("lon", "lat")}
    print_table(columns, ([row[name] for name in columns] for row in rows))
