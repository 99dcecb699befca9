"""Keeping other web sites away from a server that has no login."""

from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("localhost", "127.0.0.1", "::1")
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """A foreign Host is a site that has pointed its name at this machine; a foreign Origin, one that posts to it."""

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self.app, self.hosts = app, {_name(host) or host for host in hosts} | set(LOOPBACK)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refusal = self._refusal(Headers(scope=scope), scope["path"])
        await (JSONResponse({"detail": refusal}, 403) if refusal else self.app)(scope, receive, send_with_headers)

    def _refusal(self, headers: Headers, path: str) -> str | None:
        host = headers.get("host", "").lower()
        if _name(host) not in self.hosts:
            return "This server does not answer to that name. Start it with --allow-host NAME."
        is_foreign = headers.get("origin", "").lower() not in ("", f"http://{host}", f"https://{host}")
        if is_foreign or (path != "/" and headers.get("sec-fetch-site") in ("cross-site", "same-site")):
            return "This server answers only its own page, not another site's."
        return None


def _name(host: str) -> str | None:
    try:
        return None if "@" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None
