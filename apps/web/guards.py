"""The checks that every request passes before a route sees it, as ASGI middleware."""

import asyncio
from collections.abc import Mapping
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .answers import Busy, Refusal, refuse

MAX_REQUEST_BYTES = 8_000_000
MAX_OPEN_REQUESTS = 256
# The most that the bodies of open requests may add up to. Small ones are let in all the same.
MAX_OPEN_BYTES = 100_000_000
_SMALL_BYTES = 100_000
# A client that sends nothing for so many seconds in the middle of its body loses its place.
_LONGEST_SILENCE = 30.0


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class OwnSiteOnly:
    """Keeps the pages of other sites, open in a user's browser, from using the server.

    Args:
        local: Whether the server listens on this machine alone. It then answers only to this machine's names,
            since any site can point a name of its own at 127.0.0.1 and so count as the server's own.
    """

    def __init__(self, app: ASGIApp, local: bool) -> None:
        self._app, self._local = app, local

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, respond = Headers(scope=scope), self._app
        if self._local and not is_loopback(_host_name(headers.get("host", ""))):
            respond = refuse(Refusal(400, "this server answers only to 127.0.0.1 and localhost; see --host"))
        elif scope["method"] not in ("GET", "HEAD") and _is_from_another_site(headers):
            respond = refuse(Refusal(403, "a page of another site may not use this server"))
        await respond(scope, receive, send)


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _is_from_another_site(headers: Headers) -> bool:
    """Browsers say where a request comes from, and a page cannot change that. Other programs send neither header."""
    # This one still holds behind a proxy that changes the Host, but is sent only over HTTPS and to this machine.
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


class LimitedBodies:
    """Bounds the size of a body before it is read, and how many requests with one are open at a time.

    Args:
        larger: The limit in bytes for each path that takes more than `MAX_REQUEST_BYTES`.
    """

    def __init__(self, app: ASGIApp, larger: Mapping[str, int]) -> None:
        self._app, self._larger = app, larger
        self._open_sizes: list[int] = []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":
            return await self._app(scope, receive, send)
        receive = _without_long_silence(receive)
        try:
            size = self._size(scope)
            if self._is_full(size):
                # A client that is cut off while it sends would see a broken connection, and not the 503.
                async for _ in Request(scope, receive).stream():
                    pass
                raise Busy
            self._open_sizes.append(size)
            try:
                await self._app(scope, receive, send)
            finally:
                self._open_sizes.remove(size)
        except Refusal as refusal:
            await refuse(refusal)(scope, receive, send)
        except ClientDisconnect:
            # Nobody is left to answer, but the server would report a request that ends without a response.
            await refuse(Refusal(400, "the client left"))(scope, receive, send)

    def _size(self, scope: Scope) -> int:
        headers, limit = Headers(scope=scope), self._larger.get(scope["path"], MAX_REQUEST_BYTES)
        if "transfer-encoding" in headers:
            raise Refusal(411, "a request needs a Content-Length")
        size = int(headers.get("content-length", 0))
        if size > limit:
            raise Refusal(413, f"a request may have {limit:,} bytes")
        return size

    def _is_full(self, size: int) -> bool:
        too_many = len(self._open_sizes) >= MAX_OPEN_REQUESTS
        return too_many or (size > _SMALL_BYTES and size + sum(self._open_sizes) > MAX_OPEN_BYTES)


def _without_long_silence(receive: Receive) -> Receive:
    more_body = True

    async def receive_in_time() -> Message:
        nonlocal more_body
        try:
            async with asyncio.timeout(_LONGEST_SILENCE if more_body else None):
                message = await receive()
        except TimeoutError:
            raise Refusal(408, f"no more of the body came for {_LONGEST_SILENCE:.0f} seconds") from None
        more_body = message.get("more_body", False)
        return message

    return receive_in_time
