from argparse import Namespace
from pathlib import Path
from shlex import quote

from skyprint.cli.arguments import Commands, add_command

NAMES = ("ucm", "aid", "whu-rs19", "rsscn7")


def register(commands: Commands) -> None:
    parser = add_command(commands, "download", "fetch a published scene data set, as class folders", run)
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("--out", type=Path, metavar="DATA", help="a new or empty folder (default: the set's name)")
    parser.add_argument("--url", metavar="ADDRESS", help="a mirror of the zip archive; it is checked alike")


def run(args: Namespace) -> None:
    from skyprint.data.download import SCENE_SETS, download

    scene_set, out = SCENE_SETS[args.name], args.out or Path(args.name)
    counts = download(scene_set, out, args.url)
    print(f"Wrote {counts.total():,} images in {len(counts)} classes to {out}")
    print(f"Credit: {scene_set.credit}")
    print(f"Next: skyprint train-retrieval {quote(str(out))} --out MODEL")
