"""The JSON API: POST /extract, the same in an Inference Endpoint's form, and GET /health."""

import asyncio
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from mrc_ere.records_mrc_ere import Record
from mrc_ere.schema_mrc_ere import Schema

from .answers import answer
from .bodies import EndpointBody, ExtractBody, read_body
from .scheduler import Job, Scheduler


def api_routes(scheduler: Scheduler, default_labels: Schema) -> APIRouter:
    routes = APIRouter()

    async def extract_for(request: Request, body: ExtractBody | EndpointBody) -> Response:
        with scheduler.job(body.as_list(), body.options()) as job:
            records = await unless_client_leaves(request, job)
        return await run_in_threadpool(answer, records[0] if body.is_single else records)

    @routes.post("/extract")
    async def extract(request: Request) -> Response:
        return await extract_for(request, await read_body(request, ExtractBody))

    @routes.post("/")
    async def extract_as_endpoint(request: Request) -> Response:
        return await extract_for(request, await read_body(request, EndpointBody))

    # Asynchronous, so that it waits for no thread.
    @routes.get("/health")
    async def health() -> Response:
        labels = {"entities": list(default_labels.entities), "relations": list(default_labels.relations)}
        return answer({"status": "ok", **labels})

    return routes


async def unless_client_leaves(request: Request, job: Job) -> list[Record]:
    """Wait for the job's records. The request's body must have been read."""
    # After the body, the only message that can still come is that the client has gone.
    leaving: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([job.records, leaving], return_when=asyncio.FIRST_COMPLETED)
    finally:
        leaving.cancel()
    if not job.records.done():
        raise ClientDisconnect
    return job.records.result()
