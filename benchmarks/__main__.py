"""`make benchmark`: prints a Markdown table."""

import argparse
import os
import platform
from pathlib import Path

from benchmarks import archive, commands, steps, vectors
from benchmarks.workbench import Workbench

GROUPS = {
    group.__name__: group
    for group in [
        commands.training,
        commands.embedding,
        commands.recognition,
        commands.starting,
        archive.tiles,
        archive.serving,
        archive.pretrained,
        vectors.reduction,
        vectors.layout,
        vectors.search,
        vectors.growth,
        steps.steps,
    ]
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time skyprint beside its peers.")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS, help="the next five need `training`")
    parser.add_argument("--chips", type=Path, help="type folders to train on (default: generated)")
    parser.add_argument("--scenes", type=Path, help="class folders to train on (default: generated)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("out/benchmark"), help="for its images and models")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    bench = Workbench(args.out, args.chips, args.scenes, args.seed)
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Work | skyprint | Peer | Speed-up |\n|---|---|---|---|")
    for name in args.only:
        for row in GROUPS[name](bench):
            print(row, flush=True)


if __name__ == "__main__":
    main()
