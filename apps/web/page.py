"""The routes of the page, whose own files are in static/. They are the page's alone, and no part of the API.

The server keeps nothing between requests. The browser holds documents and records, as strings of JSON that it hands
back unread, since JavaScript would round a long number such as an id.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from mrc_ere.apps.formats.listings import to_json
from mrc_ere.card_mrc_ere import EXAMPLES
from mrc_ere.data_scripts.checking import check_record
from mrc_ere.graph.explorer import explorer_data, explorer_script, explorer_style
from mrc_ere.graph.explorer.questions import natural_questions
from mrc_ere.records_mrc_ere import InputError, Record, require_choice
from mrc_ere.schema_mrc_ere import parse_yaml, read_sections
from mrc_ere.training.scoring import cut_at

from .answers import Refusal, answer, to_bytes
from .api import unless_client_leaves
from .bodies import Body, parse_json, read_body
from .files import DOWNLOADS, Upload, read_upload, write_download
from .scheduler import Scheduler

if TYPE_CHECKING:
    from mrc_ere.pipeline_mrc_ere import RelationExtractionPipeline

# A PDF is much larger than its text, and so is a result with its questions.
LARGER_BODIES = {"/page/documents": 50_000_000, "/page/download": 50_000_000}

# The page extracts once at this threshold, so that moving its slider needs no model.
_LOWEST_THRESHOLD = 0.05
_SECONDS_BETWEEN_PROGRESS = 0.2
_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
# The graph library adds style tags of its own.
_POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"

Result = TypeVar("Result")


class SchemaBody(Body):
    yaml: str = Field(description="a string")


class PageExtractBody(Body):
    documents: list[str] = Field(description="a list of records, each as a string of JSON")
    wanted: dict[str, Any] | None = Field(None, alias="schema", description="an object")


class DownloadBody(Body):
    records: list[str] = Field(description="a list of records, each as a string of JSON")
    threshold: float = Field(description="a number")
    format: str = Field(description="a string")


def page_routes(
    scheduler: Scheduler, pipeline: "RelationExtractionPipeline", threshold: float, local: bool
) -> APIRouter:
    """The page, starting at this threshold. Unless it is `local`, other sites may frame it, as the Hub does a Space."""
    routes = APIRouter()
    lowest_threshold = min(threshold, _LOWEST_THRESHOLD)
    settings = {
        **_describe_labels(pipeline),
        "threshold": threshold,
        "lowestThreshold": lowest_threshold,
        "example": " ".join(EXAMPLES),
        "downloads": {format: download._asdict() for format, download in DOWNLOADS.items()},
    }
    files = {path.name: path.read_text(encoding="utf-8") for path in _STATIC.iterdir() if path.suffix in _MEDIA_TYPES}
    files |= {"explorer.js": explorer_script(), "explorer.css": explorer_style()}
    headers = {"Content-Security-Policy": _POLICY + ("; frame-ancestors 'none'" if local else "")}
    # One file at a time bounds the memory, and PDF readers cannot share threads.
    file_thread = ThreadPoolExecutor(1, "files")

    async def in_file_thread(work: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(file_thread.submit(work))

    @routes.get("/")
    async def index() -> Response:
        return await static_file("index.html")

    @routes.get("/page/settings")
    async def get_settings() -> Response:
        return answer(settings)

    @routes.get("/page/{name}")
    async def static_file(name: str) -> Response:
        if name not in files:
            raise Refusal(404, "the page has no such file")
        return Response(files[name], headers=headers, media_type=_MEDIA_TYPES[Path(name).suffix])

    @routes.post("/page/schema")
    async def check_schema(request: Request) -> Response:
        """YAML or JSON as the sections that it lists, if the model can be asked for them."""
        body = await read_body(request, SchemaBody)
        sections = await in_file_thread(lambda: _read_schema(body.yaml))
        with scheduler.job([""], {"schema": sections}) as job:
            await unless_client_leaves(request, job)
        return answer(sections)

    @routes.post("/page/documents")
    async def read_file(request: Request, name: str = "") -> Response:
        content = await request.body()
        return await in_file_thread(lambda: answer(_describe_upload(read_upload(name, content))))

    @routes.post("/page/extract")
    async def extract(request: Request) -> Response:
        body = await read_body(request, PageExtractBody)
        inputs = await asyncio.to_thread(lambda: list(map(parse_json, body.documents)))
        options = {"threshold": lowest_threshold, "explain": True} | ({"schema": body.wanted} if body.wanted else {})
        return StreamingResponse(progress_then_result(inputs, options), media_type="application/x-ndjson")

    async def progress_then_result(inputs: list[Any], options: dict[str, Any]) -> AsyncIterator[bytes]:
        """Lines of JSON. If the client leaves, the response cancels this, which abandons the job."""
        try:
            with scheduler.job(inputs, options) as job:
                while not job.records.done():
                    yield _line({"progress": job.progress})
                    await asyncio.wait([job.records], timeout=_SECONDS_BETWEEN_PROGRESS)
                records = job.records.result()
            yield await asyncio.to_thread(lambda: _line(_describe_result(records)))
        except (InputError, Refusal) as error:
            yield _line({"error": str(error)})

    @routes.post("/page/download")
    async def download(request: Request) -> Response:
        body = await read_body(request, DownloadBody)
        require_choice("format", body.format, DOWNLOADS)

        def write() -> bytes:
            records = [cut_at(check_record(parse_json(record)), body.threshold) for record in body.records]
            return to_bytes(write_download(records, body.format))

        return Response(await in_file_thread(write), media_type="application/octet-stream")

    return routes


def _describe_labels(pipeline: "RelationExtractionPipeline") -> dict[str, Any]:
    """The trained labels to choose from, and the chosen ones with what the server's own schema says of them."""
    trained, chosen = pipeline.model.questionnaire.schema.to_dict(), pipeline.extractor.schema.to_dict()
    return {
        "trained": trained,
        "answersNewLabels": pipeline.model.config.answers_new_labels,
        "chosen": {
            section: {
                label: {} if stated == trained[section].get(label) else stated for label, stated in labels.items()
            }
            for section, labels in chosen.items()
        },
    }


def _read_schema(written: str) -> dict[str, Any]:
    content = parse_yaml(written)
    # A string would be taken for the path of a file on the server.
    return read_sections(content if isinstance(content, dict) else {})


def _describe_upload(upload: Upload) -> dict[str, Any]:
    lengths = [len(document["text"]) for document in upload.documents if "error" not in document]
    return {
        "documents": list(map(to_json, upload.documents)),
        "texts": len(lengths),
        "characters": sum(lengths),
        "unread": upload.unread,
    }


def _describe_result(records: list[Record]) -> dict[str, Any]:
    for record in records:
        for relation in record["relations"]:
            relation["questions"] = natural_questions(relation.get("questions") or [])
    return {"records": list(map(to_json, records)), "explorer": explorer_data(records)}


def _line(content: dict[str, Any]) -> bytes:
    return to_bytes(to_json(content) + "\n")
