"""Arguments that several commands share."""

import argparse
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from skyprint.errors import SkyprintError

if TYPE_CHECKING:
    from skyprint.training.pipelines import Job

type Commands = argparse._SubParsersAction[Parser]

OVERRIDE = re.compile(r"--(\w+(?:\.\w+)+\+?)(?:=(.*))?", re.DOTALL)
DATA_SUFFIXES = {
    ".csv",
    ".tsv",
    ".xlsx",
    ".ods",
    ".parquet",
    ".npy",
    ".npz",
    ".json",
    ".geojson",
    ".gpkg",
    ".shp",
    ".kml",
}
OVERRIDES_HELP = "Any config value can follow, as in --trainer.max_epochs=5 or --classifier.model.loss=ghm."


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def add_command(
    commands: Commands,
    name: str,
    summary: str,
    run: Callable[[argparse.Namespace], None],
    overrides: bool = False,
) -> Parser:
    parser = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
    parser.set_defaults(run=run)
    if overrides:
        parser.set_defaults(overrides={})
        parser.epilog = OVERRIDES_HELP
    return parser


def split_overrides(arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    """Take the dotted options, which are the config's, out from among the command's own."""
    plain, overrides = [], {}
    remaining = iter(arguments)
    for argument in remaining:
        if match := OVERRIDE.fullmatch(argument):
            key, value = match[1], next(remaining, None) if match[2] is None else match[2]
            if value is None:
                raise SkyprintError(f"--{key} has no value. Write --{key}=VALUE.")
            overrides[key] = value
        elif argument in ("--range", "--bbox", "--window"):  # argparse would take "-25,0" for an option
            plain.append(f"{argument}={next(remaining, '')}")
        else:
            plain.append(argument)
    return plain, overrides


def at_least(lowest: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < lowest:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least {lowest}")
        return int(text)

    return whole_number


def result_file(*suffixes: str) -> Callable[[str], Path]:
    """Any name will do, but one that promises another format."""

    def parse(text: str) -> Path:
        if Path(text).suffix.lower() in DATA_SUFFIXES - set(suffixes):
            raise argparse.ArgumentTypeError(f"it cannot write {text}; give a {' or '.join(suffixes)} file")
        return Path(text)

    return parse


def add_model(parser: Parser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a folder that training wrote")


def add_index(parser: Parser) -> None:
    parser.add_argument("index", metavar="INDEX", help="the folder, or s3://BUCKET/PREFIX, that `index` wrote")


def add_boxes(parser: Parser) -> None:
    parser.add_argument("--boxes", type=Path, metavar="PATH", help="COCO, YOLO or DOTA boxes to answer for in scenes")
    parser.add_argument("--box-class", action="append", default=[], metavar="NAME", help="a class of boxes, or all")


def add_images(parser: Parser) -> None:
    parser.add_argument("images", type=Path, nargs="+", metavar="IMAGES", help="files, or folders to search")
    add_reading(parser)
    add_device(parser)


def add_reading(parser: Parser) -> None:
    parser.add_argument("--bands", type=numbers(int), metavar="R,G,B", help="a raster's bands to use, from 1")
    parser.add_argument("--range", type=numbers(float), metavar="LOW,HIGH", help="black and white in a deep image")


def numbers(kind: type[int] | type[float]) -> Callable[[str], list[float]]:
    def parse(text: str) -> list[float]:
        try:
            return [kind(word) for word in text.split(",")]
        except ValueError:
            raise argparse.ArgumentTypeError(f"{text!r} is not numbers with commas between them") from None

    return parse


def use_options(args: argparse.Namespace) -> dict[str, Any]:
    """What `Recognizer.load`, `Embedder.load` and `Index.open` take."""
    return {"device": args.device, "bands": args.bands, "value_range": args.range}


def add_device(parser: Parser) -> None:
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")


def add_data(parser: Parser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a folder of images, or its CSV, COCO or YOLO file")
    add_reading(parser)
    parser.add_argument("--points", metavar="NAMES", help="renamings such as bow=nose, or the order of unnamed points")


def add_model_destination(parser: Parser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL", help="the folder for the model")
    parser.add_argument("--overwrite", action="store_true", help="replace the model that is there")


def add_job(parser: Parser) -> None:
    add_data(parser)
    parser.add_argument("--recipe", default="default", help="default, full, paper, smoke, or a folder of configs")
    parser.add_argument("--devices", type=at_least(1), default=1, metavar="N", help="GPUs, or CPU processes")


def add_wandb(parser: Parser) -> None:
    parser.add_argument("--wandb", action="store_true", help="log to Weights & Biases as well as to CSV")


def job_of(args: argparse.Namespace, runs: Path, **settings: Any) -> Job:
    if not args.data.exists():  # this should not wait for Lightning to load
        raise SkyprintError(f"{args.data} does not exist. Give a folder that holds one folder of images a class.")

    from skyprint.training.pipelines import Job

    reading = {"data.bands": args.bands, "data.value_range": args.range, "data.points": args.points}
    overrides = {key: value if key == "data.points" else json.dumps(value) for key, value in reading.items() if value}
    return Job(args.data, runs, args.recipe, devices=args.devices, overrides=overrides | args.overrides, **settings)


def runs_beside(model: Path) -> Path:
    from skyprint.data.files import absolute

    return Path(f"{absolute(model)}.run")
