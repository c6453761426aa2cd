"""What the server sends back: JSON, or a refusal with its status."""

from typing import Any

from fastapi import Response

from mrc_ere.apps.formats.listings import to_json
from mrc_ere.records_mrc_ere import InputError


class Refusal(Exception):
    """A request that the server will not work on. Any `InputError` is one too, with status 400."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Busy(Refusal):
    def __init__(self) -> None:
        super().__init__(503, "the server has too much work waiting; try again shortly")


def to_bytes(text: str) -> bytes:
    # A lone surrogate has no UTF-8 form. Its backslash escape is valid JSON.
    return text.encode("utf-8", "backslashreplace")


def answer(content: Any, status: int = 200) -> Response:
    return Response(to_bytes(to_json(content)), status, media_type="application/json")


def refuse(reason: Refusal | InputError) -> Response:
    response = answer({"error": str(reason)}, reason.status if isinstance(reason, Refusal) else 400)
    if isinstance(reason, Busy):
        response.headers["Retry-After"] = "5"
    return response
