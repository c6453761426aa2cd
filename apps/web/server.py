"""Puts the server together, and runs it."""

import signal
import socket
from types import FrameType
from typing import TYPE_CHECKING

import uvicorn
from fastapi import FastAPI, Request, Response

from mrc_ere.records_mrc_ere import InputError

from .answers import refuse
from .api import api_routes
from .guards import LimitedBodies, OwnSiteOnly, is_loopback
from .page import LARGER_BODIES, page_routes
from .scheduler import Scheduler

if TYPE_CHECKING:
    from mrc_ere.pipeline_mrc_ere import RelationExtractionPipeline


class Server(uvicorn.Server):
    """Stops at once on Ctrl-C. On SIGTERM, as when a container is replaced, it first answers the open requests."""

    def __init__(self, pipeline: "RelationExtractionPipeline", threshold: float, listener: socket.socket) -> None:
        app = create_app(pipeline, threshold, local=is_loopback(listener.getsockname()[0]))
        super().__init__(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none"))
        self._interrupted = False

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._interrupted |= sig == signal.SIGINT
        super().handle_exit(sig, frame)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self._interrupted:
            # Each request then ends as it does when its client leaves.
            for connection in list(self.server_state.connections):
                connection.transport.abort()
        await super().shutdown(sockets)


def create_app(pipeline: "RelationExtractionPipeline", threshold: float, local: bool) -> FastAPI:
    """The API and the page. `threshold` is the one that the page starts at."""
    # The generated docs pages would load their scripts from another site.
    app = FastAPI(title="mrc-ere", docs_url=None, redoc_url=None, openapi_url=None)
    scheduler = Scheduler(pipeline)
    app.include_router(api_routes(scheduler, pipeline.extractor.schema))
    app.include_router(page_routes(scheduler, pipeline, threshold, local))

    @app.exception_handler(InputError)
    async def refuse_bad_input(request: Request, error: InputError) -> Response:
        return refuse(error)

    app.add_middleware(LimitedBodies, larger=LARGER_BODIES)
    app.add_middleware(OwnSiteOnly, local=local)
    return app
