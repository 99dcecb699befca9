import os
from argparse import Namespace
from shlex import quote
from typing import TYPE_CHECKING

from skyprint.cli.arguments import Commands, add_command, add_images, at_least, use_options
from skyprint.errors import SkyprintError

if TYPE_CHECKING:
    from skyprint.retrieval.index import Index
    from skyprint.retrieval.team import Team

PRETRAINED = "pretrained"


def register(commands: Commands) -> None:
    parser = add_command(commands, "index", "make a searchable index of scenes, or bring it up to date", run)
    parser.add_argument("model", metavar="MODEL", help=f"a trained model, an index for its model, or {PRETRAINED}")
    add_images(parser)
    parser.add_argument("--out", required=True, metavar="INDEX", help="a folder, or s3://BUCKET/PREFIX")
    parser.add_argument("--tile", type=at_least(0), metavar="PX", help="cut larger images into tiles; 0 for none")
    parser.add_argument("--overlap", type=float, metavar="PX", help="of the tiles; below 1, a share")
    parser.add_argument("--weights", default=PRETRAINED, metavar="FILE", help=f"ResNet-50's, for {PRETRAINED} offline")


def run(args: Namespace) -> None:
    from skyprint.cli.skipped import skipping_bad_files
    from skyprint.retrieval.indexing import assist
    from skyprint.retrieval.tiles import Tiling

    Tiling.asked(args.tile, args.overlap)  # before anything is fitted or created
    if not any(path.exists() for path in args.images):
        raise SkyprintError(f"{args.images[0]} does not exist. Check the path, and that its disk is mounted.")
    team = _team()
    args.device = args.device or team.device
    if not team.is_leader:
        return assist(team, args.device)
    index = _index(args)
    with skipping_bad_files() as skipped:
        added = index.add(args.images, args.tile, args.overlap, skipped, team)
        print(f"Embedded {added} new or changed images or tiles; {args.out} holds {len(index)}.")
        if len(index):
            print(f"Next: skyprint search {quote(args.out)} IMAGES, or skyprint serve {quote(args.out)}")


def _team() -> Team:
    # Only srun sets the second: a batch script that runs this alone has SLURM_NTASKS too.
    if max(int(os.environ.get(name, 1)) for name in ("WORLD_SIZE", "SLURM_STEP_NUM_TASKS")) > 1:
        from skyprint.training.ranks import Ranks

        return Ranks()
    from skyprint.retrieval.team import Team

    return Team()


def _index(args: Namespace) -> Index:
    from skyprint.retrieval.embedder import Embedder
    from skyprint.retrieval.index import Index
    from skyprint.retrieval.location import locate

    options, out = use_options(args), locate(args.out)
    if args.model != PRETRAINED:
        is_index = locate(args.model).has_index()
        embedder = Index.open(args.model, **options).embedder if is_index else Embedder.load(args.model, **options)
    elif out.has_model():  # a new fit would outdate every vector
        embedder = Embedder(out.model(), **options)
        if embedder.saved.provenance.get("recipe") != PRETRAINED:
            raise SkyprintError(f"{out} has a trained model. Give the index itself as MODEL, or another --out.")
    else:
        out.check_free()
        from skyprint.training.pretrained import pretrained_embedder

        embedder = pretrained_embedder(args.images, args.tile, args.weights, **options)
    return Index.create(args.out, embedder)
