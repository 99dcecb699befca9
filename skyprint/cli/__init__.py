"""The command line. Each command imports what is heavy only when it runs."""

import io
import sys
from collections.abc import Sequence

from skyprint import __version__
from skyprint.cli import (
    check,
    download,
    embed,
    evaluate,
    experiment,
    explain,
    export,
    fit,
    generate,
    index,
    label,
    recognize,
    reduce,
    remove,
    search,
    serve,
    sweep,
    train,
)
from skyprint.cli.arguments import Parser, split_overrides
from skyprint.errors import SkyprintError

COMMANDS = (
    train,
    recognize,
    embed,
    index,
    search,
    remove,
    serve,
    label,
    check,
    evaluate,
    explain,
    export,
    experiment,
    sweep,
    reduce,
    generate,
    download,
    fit,
)


def build_parser() -> Parser:
    parser = Parser(prog="skyprint", description="Name aircraft types and find similar scenes in overhead imagery.")
    parser.add_argument("--version", action="version", version=f"skyprint {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show is no failure
    try:
        _run(arguments)
    except SkyprintError as error:
        return _fail(str(error))
    except BrokenPipeError:  # as when piped into `head`
        return 0
    except OSError as error:
        return _fail(f"{error}. Check the path, its permissions and the free space.")
    except KeyboardInterrupt:
        return 130
    return 0


def _run(arguments: list[str]) -> None:
    if arguments and arguments[0] in fit.COMMANDS:
        return fit.run(arguments)
    plain, overrides = split_overrides(arguments)
    parser = build_parser()
    args = parser.parse_args(plain or ["--help"])
    if overrides and "overrides" not in args:
        parser.error(f"unrecognized arguments: --{next(iter(overrides))}")
    args.overrides = overrides
    args.run(args)


def _fail(message: str) -> int:
    print(f"skyprint: {message}", file=sys.stderr)
    return 1
