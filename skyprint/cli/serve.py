from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from skyprint.cli.arguments import Commands, add_command, add_device, add_reading, at_least, use_options
from skyprint.errors import SkyprintError


def register(commands: Commands) -> None:
    parser = add_command(commands, "serve", "search an index, and recognize aircraft, in a browser", run)
    parser.add_argument("paths", nargs="+", metavar="INDEX_OR_MODEL", help="an index, an aircraft model, or both")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
    parser.add_argument("--port", type=at_least(0), default=8000, help="0 takes any free one (default: 8000)")
    parser.add_argument("--allow-host", action="append", default=[], metavar="NAME", help="a name it is reached by")
    add_reading(parser)
    add_device(parser)


def run(args: Namespace) -> None:
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise SkyprintError('The page needs an extra. In the skyprint folder, run: pip install ".[web]"')

    from skyprint.aircraft.recognizer import Recognizer
    from skyprint.data.saved_model import is_model
    from skyprint.retrieval.index import Index
    from skyprint.web.server import serve

    models = [path for path in args.paths if is_model(Path(path))]
    indexes = [path for path in args.paths if path not in models]
    index = [Index.open(path, **use_options(args)) for path in indexes]
    recognizer = [Recognizer.load(path, **use_options(args)) for path in models]
    if len(index) > 1 or len(recognizer) > 1:
        raise SkyprintError("Give at most one index and one aircraft model.")
    serve(next(iter(index), None), next(iter(recognizer), None), args.host, args.port, args.allow_host)
