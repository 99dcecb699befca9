from argparse import Namespace
from pathlib import Path

from skyprint.cli.arguments import Commands, add_command, at_least
from skyprint.errors import SkyprintError

TEST_SHARE = 0.25


def register(commands: Commands) -> None:
    parser = add_command(commands, "generate", "draw a synthetic data set, with train/ and test/", run)
    parser.add_argument("kind", choices=["aircraft", "scenes"])
    parser.add_argument("--out", type=Path, required=True, metavar="DATA", help="a new or empty folder")
    parser.add_argument("--count", type=at_least(3), default=40, metavar="N", help="training images a class")
    parser.add_argument("--classes", type=int, choices=range(2, 9), default=8, metavar="N", help="2 to 8")
    parser.add_argument("--size", type=at_least(48), default=128, metavar="PX", help="the side of an image")
    parser.add_argument("--seed", type=at_least(0), default=0, metavar="N")


def run(args: Namespace) -> None:
    from skyprint.data.synthetic import write_aircraft, write_scenes

    if any(args.out.glob("*")):
        raise SkyprintError(f"{args.out} is not empty. Choose a new or empty folder for --out.")
    write = write_aircraft if args.kind == "aircraft" else write_scenes
    write(args.out / "train", args.count, args.classes, args.size, 2 * args.seed)
    write(args.out / "test", round(TEST_SHARE * args.count), args.classes, args.size, 2 * args.seed + 1)
    print(f"Wrote generated {args.kind} to {args.out}")
