"""What a request's body may hold, and the reading of one."""

import json
from typing import Any, TypeVar

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from mrc_ere.records_mrc_ere import InputError, check_text, located, suggest

from .answers import Refusal

MAX_TEXTS = 1_000
MAX_CHARACTERS = 1_000_000
# A record's own fields come back in the answer, and Python cannot write JSON of any depth.
MAX_NESTING = 100


class Body(BaseModel):
    """A JSON object with known keys. A field's description completes the message '"name" must be ...'."""

    model_config = ConfigDict(strict=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _require_known_keys(cls, content: Any) -> Any:
        if not isinstance(content, dict):
            raise InputError("expected a JSON object")
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in content:
            if key not in known:
                raise InputError(f"unknown key {key!r}. {suggest(key, known)}")
        return content


class Options(Body):
    """The pipeline's options. Null stands for the server's default."""

    # Not a string, which the pipeline would take for the path of a file on the server.
    wanted: dict[str, Any] | None = Field(None, alias="schema", description="an object")
    threshold: float | None = Field(None, ge=0, le=1, description="a number from 0 to 1")
    explain: bool | None = Field(None, description="true or false")
    resolve: bool | None = Field(None, description="true or false")
    check_language: bool | None = Field(None, description="true or false")

    def options(self) -> dict[str, Any]:
        options = {field.alias or name: getattr(self, name) for name, field in Options.model_fields.items()}
        return {name: value for name, value in options.items() if value is not None}


class ExtractBody(Options):
    """One text with its id and entities, or a list of texts and records."""

    text: Any = None
    id: Any = None
    entities: Any = None
    texts: list[Any] = Field([], description="a list")

    @model_validator(mode="before")
    @classmethod
    def _require_one_form(cls, content: Any) -> Any:
        if not isinstance(content, dict) or ("text" in content) == ("texts" in content):
            raise InputError('expected a JSON object with either "text" or "texts"')
        if "texts" in content and {"id", "entities"} & content.keys():
            raise InputError('"id" and "entities" belong in the records of "texts", not beside it')
        return content

    @property
    def is_single(self) -> bool:
        return "text" in self.model_fields_set

    def as_list(self) -> list[Any]:
        if not self.is_single:
            return self.texts
        return [{name: getattr(self, name) for name in ("id", "text", "entities") if name in self.model_fields_set}]


class EndpointBody(Body):
    """The form in which Hugging Face Inference Endpoints are asked."""

    inputs: Any = Field(description="a text, a record or a list of them")
    parameters: Options | None = None

    @property
    def is_single(self) -> bool:
        return not isinstance(self.inputs, list)

    def as_list(self) -> list[Any]:
        return [self.inputs] if self.is_single else self.inputs

    def options(self) -> dict[str, Any]:
        return self.parameters.options() if self.parameters else {}


def count_characters(inputs: list[Any]) -> int:
    """The length of a request's texts, if they are texts and within the limits."""
    characters = 0
    for number, item in enumerate(inputs[:MAX_TEXTS], 1):
        with located(f"input {number}"):
            characters += len(item if isinstance(item, str) else check_text(item))
    if len(inputs) > MAX_TEXTS or characters > MAX_CHARACTERS:
        raise Refusal(413, f"a request may hold {MAX_TEXTS:,} texts and {MAX_CHARACTERS:,} characters in all")
    return characters


AnyBody = TypeVar("AnyBody", bound=Body)


async def read_body(request: Request, kind: type[AnyBody]) -> AnyBody:
    """The body as JSON, whatever its Content-Type says. Megabytes of it take too long for the event loop."""
    return await run_in_threadpool(parse_body, await request.body(), kind)


def parse_body(body: bytes, kind: type[AnyBody]) -> AnyBody:
    try:
        return kind.model_validate(parse_json(body))
    except ValidationError as error:
        raise InputError(_describe(error, kind)) from None


def parse_json(body: bytes | str) -> Any:
    """Python's parser, since pydantic's refuses the lone surrogates that a text cut in JavaScript can hold."""
    try:
        content = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the body is not valid JSON: {error}") from None
    level = [content]
    for _ in range(MAX_NESTING):
        containers = [value for value in level if isinstance(value, dict | list)]
        level = [item for value in containers for item in (value.values() if isinstance(value, dict) else value)]
        if not level:
            return content
    raise InputError(f"the body is nested more than {MAX_NESTING} levels deep")


def _describe(error: ValidationError, kind: type[Body]) -> str:
    problem = error.errors(include_input=False)[0]
    if problem["type"] == "value_error":
        return ": ".join(map(str, [*problem["loc"], problem["ctx"]["error"]]))
    fields = {field.alias or name: field for name, field in (Options.model_fields | kind.model_fields).items()}
    name = next((key for key in reversed(problem["loc"]) if key in fields), None)
    return f'"{name}" must be {fields[name].description}' if isinstance(name, str) else problem["msg"]
