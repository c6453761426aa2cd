"""`pipeline("relation-extraction")`: texts in, records out.

A document is cut into windows (`preprocess`), each window is interviewed (`_forward`), and what they hold is joined
into one record (`postprocess`).
"""

import json
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from numbers import Real
from typing import Any

from transformers import Pipeline

from .decoding_mrc_ere import spans_in
from .extractor_mrc_ere import Extractor, WindowContent
from .interview_mrc_ere import Listener, Request, Steps
from .labels_mrc_ere import read_wanted
from .records_mrc_ere import (
    FoundEntity,
    FoundRelation,
    InputError,
    Record,
    Span,
    check_text,
    located,
    read_given,
    strongest,
)
from .runtime_mrc_ere import choose_encoder, release_freed_memory
from .schema_mrc_ere import Schema, SchemaSource
from .windows_mrc_ere import Window, batch_by_length

# Enough windows to sort by length with little padding, and few enough to keep a stream's memory flat.
_WINDOWS_PER_GROUP = 512
_BATCHES_PER_RELEASE = 16
# Smaller batches cost a little throughput, and halve the wait of whoever is next.
_PIECES_PER_STEP = 512


@dataclass
class Document:
    """One input on its way: its own fields, the caller's entities if there are any, its windows and their contents."""

    fields: Mapping[str, Any]
    given: list[Span] | None
    windows: list[Window]
    contents: dict[int, WindowContent] = field(default_factory=dict)


class RelationExtractionPipeline(Pipeline):
    """Extracts entities and relations.

    Example:
        >>> extract = pipeline("relation-extraction", model=folder_or_repo, trust_remote_code=True)
        >>> extract("Mira Holt works for Norvane.")["relations"]

    Args:
        precision: The encoder's number format: "auto", "fp32", "bf16", "fp16" or "int8".
        listener: Hears each wording's answers before the vote. Training weighs the wordings with it.
    """

    # The model loads its own tokenizer.
    _load_tokenizer = False
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(
        self, model: Any, *args: Any, precision: str = "auto", listener: Listener | None = None, **kwargs: Any
    ) -> None:
        super().__init__(model.eval(), *args, **kwargs)
        self.tokenizer = model.tokenizer
        self.precision, self._listener = precision, listener
        self._start()

    def _start(self) -> None:
        self.precision, self._encode = choose_encoder(self.model.encoder, self.model.window_builder, self.precision)
        self._extractor_for = lru_cache(maxsize=16)(self._new_extractor)

    def __getstate__(self) -> dict[str, Any]:
        """`Dataset.map` pickles the pipeline, for its cache key and its workers. What changes with use stays out."""
        return {name: value for name, value in vars(self).items() if name not in ("_encode", "_extractor_for")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._start()

    def __call__(
        self, inputs: Any, batch_size: int | None = None, num_workers: int | None = None, **kwargs: Any
    ) -> Any:
        """Extract from one input or from many.

        Args:
            inputs: A text or a record gives a record, a list or tuple gives a list, and any other iterable gives an
                iterator. If a record has "entities", they are the only candidates. Its other fields are kept.
                A batch of `Dataset.map` gives the columns "entities" and "relations".
            batch_size: The most inputs to read ahead. The default suits throughput; 1 answers each as it arrives.
            num_workers: Accepted as by every pipeline. Preparing text is too cheap to need workers.
            schema: The labels to extract, trained or new, as a dict or the path of a YAML or JSON file.
            threshold: The lowest score of a relation. 0 returns every candidate. The default is the checkpoint's.
            explain: Add to each relation the questions asked and how each voted.
            open_tails: Decode tails as spans although entities are given, as the papers do to score with gold heads.
        """
        if type(inputs).__name__ == "LazyBatch" and "text" in inputs:
            columns = {name: inputs[name] for name in ("text", "entities") if name in inputs}
            rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
            found = self(rows, batch_size, **kwargs)
            return {name: [record[name] for record in found] for name in ("entities", "relations")}
        extractor, request = self._read_options(kwargs)
        if isinstance(inputs, str | Mapping):
            return self._finish([self.preprocess(inputs, extractor)], extractor, request)[0]
        if isinstance(inputs, bytes) or not (isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")):
            raise InputError(f"expected a text, a record or many of them, found {type(inputs).__name__}")
        if hasattr(inputs, "iloc") and hasattr(inputs, "columns"):
            raise InputError("a DataFrame iterates over its column names; pass its text column or its records")
        records = self._stream(inputs, batch_size or self._batch_size or _WINDOWS_PER_GROUP, extractor, request)
        return list(records) if isinstance(inputs, list | tuple) else records

    def in_steps(self, inputs: Sequence[Any], **kwargs: Any) -> Generator[float, None, list[Record]]:
        """As a call on a list, but it pauses after each small piece of work, and yields the share that is done."""
        extractor, request = self._read_options(kwargs)
        documents = []
        for document in self._documents(inputs, extractor):
            documents.append(document)
            if len(document.fields["text"]) > 1000:
                yield 0.0
        windows = sum(len(document.windows) for document in documents)
        for _ in self._forward(documents, extractor, request, _PIECES_PER_STEP):
            yield sum(len(document.contents) for document in documents) / windows
        return [self.postprocess(document, extractor) for document in documents]

    def _sanitize_parameters(
        self,
        schema: SchemaSource | None = None,
        threshold: float | None = None,
        explain: bool | None = None,
        open_tails: bool | None = None,
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise InputError(f"threshold must be a number from 0 to 1, not {threshold!r}")
        options: dict[str, Any] = {"threshold": threshold, "explain": explain, "open_tails": open_tails}
        if schema is not None:
            # As a string it can be the key of the cache.
            parsed = read_wanted(schema, self.model.questionnaire.schema)
            options["schema"] = json.dumps(parsed.to_dict())
        return {}, {name: value for name, value in options.items() if value is not None}, {}

    def _read_options(self, kwargs: dict[str, Any]) -> tuple[Extractor, Request]:
        options = {"threshold": self.model.config.threshold, **self._forward_params}
        options |= self._sanitize_parameters(**kwargs)[1]
        return self._extractor_for(options.pop("schema", None)), Request(**options)

    def _new_extractor(self, schema_json: str | None) -> Extractor:
        schema = Schema.parse(json.loads(schema_json)) if schema_json else None
        return Extractor(self.model, self._encode, schema, self._listener)

    @property
    def extractor(self) -> Extractor:
        """What a call without `schema` asks. Its own `schema` holds the labels that come back."""
        return self._read_options({})[0]

    def _documents(self, inputs: Any, extractor: Extractor) -> Iterator[Document]:
        for number, item in enumerate(inputs, 1):
            with located(f"input {number}"):
                document = self.preprocess(item, extractor)
            yield document

    def _stream(self, inputs: Any, max_inputs: int, extractor: Extractor, request: Request) -> Iterator[Record]:
        group, windows = [], 0
        for document in self._documents(inputs, extractor):
            group.append(document)
            windows += len(document.windows)
            if len(group) >= max_inputs or windows >= _WINDOWS_PER_GROUP:
                yield from self._finish(group, extractor, request)
                group, windows = [], 0
        yield from self._finish(group, extractor, request)

    def _finish(self, documents: list[Document], extractor: Extractor, request: Request) -> list[Record]:
        with self.device_placement():
            for _ in self._forward(documents, extractor, request, extractor.pieces_per_pass):
                pass
        return [self.postprocess(document, extractor) for document in documents]

    def preprocess(self, item: str | Mapping[str, Any], extractor: Extractor) -> Document:
        """Check an input, and cut its text into windows."""
        fields = {"text": item} if isinstance(item, str) else item
        text = check_text(fields)
        given = read_given(fields, extractor.match_type)
        return Document(fields, given, self.model.window_builder.windows(text, [span.offsets for span in given or []]))

    def _forward(
        self, documents: list[Document], extractor: Extractor, request: Request, pieces_per_batch: int
    ) -> Steps[None]:
        """Interview the windows in batches that run across documents."""
        places = [(document, number) for document in documents for number in range(len(document.windows))]
        lengths = [len(document.windows[number].piece_ids) for document, number in places]
        for count, indices in enumerate(batch_by_length(lengths, pieces_per_batch), 1):
            batch = [places[index] for index in indices]
            windows = [document.windows[number] for document, number in batch]
            given = [document.given and spans_in(document.windows[n], document.given) for document, n in batch]
            contents = yield from extractor.run(windows, given, request)
            for (document, number), content in zip(batch, contents, strict=True):
                document.contents[number] = content
            yield
            if count % _BATCHES_PER_RELEASE == 0:
                release_freed_memory()

    def postprocess(self, document: Document, extractor: Extractor) -> Record:
        """Join the windows' contents into one record, with each item once."""
        text = document.fields["text"]
        entities = _join_entities(document, self.model.config.nested_entities)
        relations = _join_relations(document, entities, extractor.schema)
        return {
            **document.fields,
            "entities": [e.to_dict(text) for e in entities if e.span.label or document.given is not None],
            "relations": [relation.to_dict(text) for relation in relations],
        }

    def save_pretrained(self, save_directory: str, **kwargs: Any) -> None:
        self.model.save_pretrained(save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, **kwargs: Any) -> Any:
        return self.model.push_to_hub(repo_id, **kwargs)


def _join_entities(document: Document, nested: bool) -> list[FoundEntity]:
    """Take each entity from the window that owns its start. One that reaches over a seam displaces its rivals."""
    if document.given is not None:
        return list(map(FoundEntity, document.given))
    entities = []
    reached: dict[str | None, int] = {}
    for number, window in enumerate(document.windows):
        for entity in document.contents[number].entities:
            rivals = entity.span.label if nested else None
            if entity.span.start in window.owned and entity.span.start >= reached.get(rivals, 0):
                entities.append(entity)
                reached[rivals] = entity.span.end
    return entities


def _join_relations(document: Document, entities: list[FoundEntity], schema: Schema) -> list[FoundRelation]:
    kept = {entity.span for entity in entities}
    relations = []
    for content in document.contents.values():
        # A window's edge can cut an entity short. Its neighbour's reading counts then.
        overruled = {entity.span for entity in content.entities} - kept
        for relation in content.relations:
            allowed, head, tail = schema.relations[relation.label], relation.head, relation.tail
            if head.label in allowed.head and tail.label in (None, *allowed.tail) and not overruled & {head, tail}:
                relations.append(relation)
    return strongest(relations)
