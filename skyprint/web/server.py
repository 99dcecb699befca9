"""The application, and running it."""

import ipaddress
import socket
from collections.abc import Collection
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from skyprint import __version__
from skyprint.aircraft.recognizer import Recognizer
from skyprint.console import console
from skyprint.errors import SkyprintError
from skyprint.retrieval.index import Index, NotIndexed
from skyprint.web.guard import Guard
from skyprint.web.scenes import scene_routes

PAGE = Path(__file__).with_name("page")


def create_app(index: Index | None, recognizer: Recognizer | None, hosts: Collection[str] = ()) -> FastAPI:
    """It answers to `hosts`, and to the names of the loopback."""
    # FastAPI's own documentation pages would load scripts from elsewhere.
    app = FastAPI(title="skyprint", version=__version__, openapi_url="/api/openapi.json", docs_url=None, redoc_url=None)
    app.add_middleware(Guard, hosts=hosts)

    @app.exception_handler(SkyprintError)
    def refuse(_: Request, error: SkyprintError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 404 if isinstance(error, NotIndexed) else 400)

    @app.get("/api/features")
    def features() -> dict[str, bool]:
        return {"index": index is not None, "model": recognizer is not None}

    if index is not None:
        app.include_router(scene_routes(index), prefix="/api")
    if recognizer is not None:
        from skyprint.web.aircraft import aircraft_routes  # PyTorch, which an index does without

        app.include_router(aircraft_routes(recognizer), prefix="/api")
    app.mount("/", StaticFiles(directory=PAGE, html=True))
    return app


def serve(index: Index | None, recognizer: Recognizer | None, host: str, port: int, names: Collection[str]) -> None:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise SkyprintError(
            f"Cannot listen on {host}, port {port} ({error}). Give another --port or --host."
        ) from error
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small answer waits 40 ms
        app, (bound, port, *_) = create_app(index, recognizer, [host, *names]), listener.getsockname()
        if not ipaddress.ip_address(bound).is_loopback:
            console.print("There is no login: anyone who can reach this address can see the indexed images.")
        shown = "localhost" if ipaddress.ip_address(bound).is_unspecified else f"[{host}]" if ":" in host else host
        print(f"Open http://{shown}:{port} in a browser. Ctrl-C stops the server.", flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none")).run([listener])
