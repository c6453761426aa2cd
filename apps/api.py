"""The JSON API: POST /extract and GET /health."""

import json
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool

from mrc_ere.pipeline_mrc_ere import RelationExtractionPipeline
from mrc_ere.records_mrc_ere import InputError, Record, check_text, located, require_choice

from .formats.listings import to_json

MAX_REQUEST_BYTES = 8_000_000
MAX_CHARACTERS = 1_000_000
MAX_TEXTS = 1_000

_OPTIONS = ("schema", "threshold", "explain")
# How long a batch waits for the clients of the last one to ask again, in seconds.
_PATIENCE = 0.02


class TooLarge(InputError):
    pass


@dataclass(eq=False)
class _Job:
    inputs: list[Any]
    options: dict[str, Any]
    records: Future[list[Record]] = field(default_factory=Future)


class Service:
    """Runs one extraction at a time, since one uses every core. Requests that wait meanwhile share the next."""

    def __init__(self, pipeline: RelationExtractionPipeline) -> None:
        self.pipeline = pipeline
        self._worker = ThreadPoolExecutor(1)
        self._waiting: list[_Job] = []
        self._clients, self._expected_by = 0, 0.0

    def answer(self, request: Any) -> Record | list[Record]:
        """A record for {"text": ...}, or a list of them for {"texts": [...]}."""
        if not isinstance(request, dict) or ("text" in request) == ("texts" in request):
            raise InputError('expected a JSON object with either "text" or "texts"')
        for key in request:
            require_choice(
                "key", key, ["texts", *_OPTIONS] if "texts" in request else ["text", "id", "entities", *_OPTIONS]
            )
        options = {name: request[name] for name in _OPTIONS if request.get(name) is not None}
        # The pipeline would take a string for a path, and read the server's files.
        if not isinstance(options.get("schema", {}), dict):
            raise InputError('"schema" must be an object')
        if not isinstance(options.get("explain", False), bool):
            raise InputError('"explain" must be true or false')
        inputs = request.get("texts", [{name: value for name, value in request.items() if name not in _OPTIONS}])
        if not isinstance(inputs, list):
            raise InputError('"texts" must be a list')
        characters = 0
        for number, item in enumerate(inputs, 1):
            with located(f"input {number}"):
                characters += len(item if isinstance(item, str) else check_text(item))
        if len(inputs) > MAX_TEXTS or characters > MAX_CHARACTERS:
            raise TooLarge(f"a request may hold {MAX_TEXTS:,} texts and {MAX_CHARACTERS:,} characters in all")
        self._waiting.append(job := _Job(inputs, options))
        self._worker.submit(self._run_next)
        records = job.records.result()
        return records if "texts" in request else records[0]

    def _run_next(self) -> None:
        # Without a pause, clients fall into two groups that take turns, and batches are half as large.
        while 0 < len(self._waiting) < self._clients and time.monotonic() < self._expected_by:
            time.sleep(0.001)
        if waiting := list(self._waiting):
            self._run([job for job in waiting if job.options == waiting[0].options])

    def _run(self, jobs: list[_Job]) -> None:
        try:
            records = iter(self.pipeline([item for job in jobs for item in job.inputs], **jobs[0].options))
        except Exception as error:
            if len(jobs) == 1:
                self._waiting.remove(jobs[0])
                jobs[0].records.set_exception(error)
            else:
                # One bad request fails the batch. Each then runs alone, and only its sender gets the error.
                for job in jobs:
                    self._run([job])
            return
        self._clients, self._expected_by = len(self._waiting), time.monotonic() + _PATIENCE
        for job in jobs:
            self._waiting.remove(job)
            job.records.set_result([next(records) for _ in job.inputs])


def create_api(service: Service) -> FastAPI:
    # The generated docs pages would load their scripts from another site.
    app = FastAPI(title="mrc-ere", docs_url=None, redoc_url=None, openapi_url=None)

    @app.middleware("http")
    async def limit_size(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        if "transfer-encoding" in request.headers:
            return _respond({"error": "a request needs a Content-Length"}, 411)
        if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return _respond({"error": f"a request may have {MAX_REQUEST_BYTES:,} bytes"}, 413)
        return await proceed(request)

    @app.get("/health")
    def health() -> Response:
        schema = service.pipeline.extractor.schema
        return _respond({"status": "ok", "entities": list(schema.entities), "relations": list(schema.relations)})

    @app.post("/extract")
    async def extract(request: Request) -> Response:
        try:
            content = json.loads(await request.body())
        except (ValueError, RecursionError) as error:
            return _respond({"error": f"the body is not valid JSON: {error}"}, 400)
        try:
            return _respond(await run_in_threadpool(service.answer, content))
        except InputError as error:
            return _respond({"error": str(error)}, 413 if isinstance(error, TooLarge) else 400)

    return app


def _respond(content: Any, status: int = 200) -> Response:
    return Response(to_json(content).encode("utf-8", "backslashreplace"), status, media_type="application/json")
