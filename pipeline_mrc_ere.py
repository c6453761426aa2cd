"""`pipeline("relation-extraction")`: texts in, records out.

A document is cut into windows (`preprocess`), each window is interviewed (`_forward`), and what they hold is joined
into one record, in which references stand for their names (`postprocess`).
"""

import json
import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, islice
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import Pipeline

from .decoding_mrc_ere import spans_in
from .extractor_mrc_ere import Extractor, WindowContent
from .interview_mrc_ere import Listener, Request, Steps
from .labels_mrc_ere import read_wanted
from .records_mrc_ere import (
    SURE_SCORE,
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
from .references_mrc_ere import find_candidates, link_references, name_arguments, number_names
from .runtime_mrc_ere import choose_device, choose_encoder, release_freed_memory
from .schema_mrc_ere import Schema, SchemaSource
from .text_mrc_ere import foreign_language
from .windows_mrc_ere import Window, batch_by_length

# Enough windows to sort by length with little padding, and few enough to keep a stream's memory flat.
_WINDOWS_PER_GROUP = 512
_BATCHES_PER_RELEASE = 16
_REFERENCES_PER_BATCH = 256
_COLUMNS = ("entities", "references", "relations", "error")
# Smaller batches cost a little throughput, and halve the wait of whoever is next.
_PIECES_PER_STEP = 512
_WINDOWS_PER_STEP = 32


class _Options(NamedTuple):
    """The options of one call. See `RelationExtractionPipeline.__call__`."""

    extractor: Extractor
    threshold: float
    explain: bool = False
    open_tails: bool = False
    resolve: bool = True
    check_language: bool = True


@dataclass
class Document:
    """One input on its way: its own fields, the caller's entities if there are any, its windows and their contents."""

    fields: Mapping[str, Any]
    given: list[Span] | None
    windows: list[Window]
    contents: dict[int, WindowContent] = field(default_factory=dict)
    error: str | None = None


class RelationExtractionPipeline(Pipeline):
    """Extracts entities and relations.

    Example:
        >>> extract = pipeline("relation-extraction", model=folder_or_repo, trust_remote_code=True)
        >>> extract("Mira Holt works for Norvane.")["relations"]

    Args:
        precision: The encoder's number format: "auto", "fp32", "bf16", "fp16" or "int8".
        device: As for any pipeline, or "auto" for the one that suits the precision.
        listener: Hears each wording's answers before the vote. Training weighs the wordings with it.
    """

    # The model loads its own tokenizer.
    _load_tokenizer = False
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(
        self, model: Any, *args: Any, precision: str = "auto", listener: Listener | None = None, **kwargs: Any
    ) -> None:
        if not args and kwargs.get("device") in (None, "auto") and not getattr(model, "hf_device_map", None):
            kwargs["device"] = choose_device(precision)
        super().__init__(model.eval(), *args, **kwargs)
        self.tokenizer = model.tokenizer
        self._wanted_precision, self._listener = precision, listener
        self._start()

    def _start(self) -> None:
        encoder, builder = self.model.eval().encoder, self.model.window_builder
        self.precision, self._encode = choose_encoder(encoder, builder, self._wanted_precision)
        self._extractor_for = lru_cache(maxsize=16)(self._new_extractor)
        self._started_for = self.model.edition, os.getpid()

    def __getstate__(self) -> dict[str, Any]:
        """`Dataset.map` pickles the pipeline, for its cache key and its workers. What changes with use stays out."""
        return {**vars(self), "_encode": None, "_extractor_for": None, "_started_for": None}

    def __call__(
        self, inputs: Any, batch_size: int | None = None, num_workers: int | None = None, **kwargs: Any
    ) -> Any:
        """Extract from one input or from many.

        Args:
            inputs: A text or a record gives a record, a list or tuple gives a list, and any other iterable gives an
                iterator. If a record has "entities", they are the only candidates. Its other fields are kept.
                A batch of `Dataset.map` gives the columns of `with_record_features`.
            batch_size: The most inputs to read ahead. The default suits throughput; 1 answers each as it arrives.
            num_workers: Accepted as by every pipeline. Preparing text is too cheap to need workers.
            schema: The labels to extract, trained or new, as a dict or the path of a YAML or JSON file.
            threshold: The lowest score of a relation. 0 returns every candidate. The default is the checkpoint's.
            explain: Add to each relation the questions asked and how each voted.
            open_tails: Decode tails as spans although entities are given, as the papers do to score with gold heads.
            resolve: False leaves each argument as it stands in its sentence, also one such as "she".
            check_language: False also reads a text that is surely in none of the model's languages.
        """
        if type(inputs).__name__ in ("LazyBatch", "LazyRow") and "text" in inputs:
            return self._map(inputs, batch_size, kwargs)
        options = self._read_options(kwargs)
        if isinstance(inputs, str | Mapping):
            return self._finish([self.preprocess(inputs, options)], options)[0]
        if isinstance(inputs, bytes) or not (isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")):
            raise InputError(f"expected a text, a record or many of them, found {type(inputs).__name__}")
        if hasattr(inputs, "iloc") and hasattr(inputs, "columns"):
            raise InputError("a DataFrame iterates over its column names; pass its text column or its records")
        records = self._stream(inputs, batch_size or self._batch_size or _WINDOWS_PER_GROUP, options)
        return list(records) if isinstance(inputs, list | tuple) else records

    def _map(self, inputs: Mapping[str, Any], batch_size: int | None, kwargs: dict[str, Any]) -> dict[str, Any]:
        """`Dataset.map` needs the same columns of every row."""
        columns = {name: inputs[name] for name in ("text", "entities", "references") if name in inputs}
        if isinstance(columns["text"], str):
            record = self(columns, **kwargs)
            return {name: record.get(name, inputs.get(name)) for name in _COLUMNS}
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        found = self(rows, batch_size, **kwargs)
        own = {name: inputs[name] if name in inputs else [None] * len(rows) for name in _COLUMNS}
        return {name: [r.get(name, kept) for r, kept in zip(found, own[name], strict=True)] for name in _COLUMNS}

    def in_steps(self, inputs: Sequence[Any], **kwargs: Any) -> Generator[float, None, list[Record]]:
        """As a call on a list, but it pauses after each small piece of work, and yields the share that is done."""
        options, documents, records = self._read_options(kwargs), [], list[Record]()
        for document in self._documents(inputs, options):
            documents.append(document)
            if len(document.windows) > _WINDOWS_PER_STEP or len(documents) % _WINDOWS_PER_STEP == 0:
                yield 0.0
        windows = sum(len(document.windows) for document in documents)
        for _ in self._forward(documents, options, _PIECES_PER_STEP):
            yield sum(len(document.contents) for document in documents) / windows
        for document in documents:
            if len(document.windows) > _WINDOWS_PER_STEP or (len(records) + 1) % _WINDOWS_PER_STEP == 0:
                yield 1.0
            records.append(self.postprocess(document, options))
        return records

    def _sanitize_parameters(
        self,
        schema: SchemaSource | None = None,
        threshold: float | None = None,
        explain: bool | None = None,
        open_tails: bool | None = None,
        resolve: bool | None = None,
        check_language: bool | None = None,
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise InputError(f"threshold must be a number from 0 to 1, not {threshold!r}")
        options: dict[str, Any] = {"threshold": threshold, "explain": explain, "open_tails": open_tails}
        options |= {"resolve": resolve, "check_language": check_language}
        if schema is not None:
            # As a string it can be the key of the cache.
            trained, pieces_of = self.model.questionnaire.schema, self.model.window_builder.question_ids
            wanted = read_wanted(schema, trained, pieces_of, phrase_heads=self.model.matcher is not None)
            options["schema"] = json.dumps(wanted.to_dict())
        return {}, {name: value for name, value in options.items() if value is not None}, {}

    def _read_options(self, kwargs: dict[str, Any]) -> _Options:
        # The model has been trained or given other labels, or this is a forked process, which has lost its threads.
        if self._started_for != (self.model.edition, os.getpid()):
            self._start()
        options = {"threshold": self.model.config.threshold, **self._forward_params}
        options |= self._sanitize_parameters(**kwargs)[1]
        return _Options(self._extractor_for(options.pop("schema", None)), **options)

    def _new_extractor(self, schema_json: str | None) -> Extractor:
        schema = Schema.parse(json.loads(schema_json)) if schema_json else None
        return Extractor(self.model, self._encode, schema, self._listener)

    @property
    def extractor(self) -> Extractor:
        """What a call without `schema` asks. Its own `schema` holds the labels that come back."""
        return self._read_options({}).extractor

    def _documents(self, inputs: Any, options: _Options) -> Iterator[Document]:
        for number, item in enumerate(inputs, 1):
            with located(f"input {number}"):
                document = self.preprocess(item, options)
            yield document

    def _stream(self, inputs: Any, max_inputs: int, options: _Options) -> Iterator[Record]:
        group, windows = [], 0
        for document in self._documents(inputs, options):
            group.append(document)
            windows += len(document.windows)
            if len(group) >= max_inputs or windows >= _WINDOWS_PER_GROUP:
                yield from self._finish(group, options)
                group, windows = [], 0
        yield from self._finish(group, options)

    def _finish(self, documents: list[Document], options: _Options) -> list[Record]:
        with self.device_placement():
            for _ in self._forward(documents, options, options.extractor.pieces_per_pass):
                pass
        return [self.postprocess(document, options) for document in documents]

    def preprocess(self, item: str | Mapping[str, Any], options: _Options) -> Document:
        """Check an input, and cut its text into windows."""
        fields = {"text": item} if isinstance(item, str) else item
        text = check_text(fields)
        given = read_given(fields, options.extractor.match_type)
        if self.model.linker and given is None and not _lists_spans(fields.get("references")):
            raise InputError("the record has a field 'references', which the result's would replace. Rename it.")
        if options.check_language and (language := foreign_language(text, self.model.config.languages)):
            error = f"the text is in {language}, which this model does not read. Use check_language=False or "
            return Document(fields, None, [], error=f"{error}--any-language to read it all the same.")
        return Document(fields, given, self.model.window_builder.windows(text, [span.offsets for span in given or []]))

    def _forward(self, documents: list[Document], options: _Options, pieces_per_batch: int) -> Steps[None]:
        """Interview the windows in batches that run across documents."""
        request = Request(min(options.threshold, SURE_SCORE), options.explain, options.open_tails)
        places = [(document, number) for document in documents for number in range(len(document.windows))]
        beside = options.extractor.label_pieces
        lengths = [len(document.windows[number].piece_ids) + beside for document, number in places]
        for count, indices in enumerate(batch_by_length(lengths, pieces_per_batch), 1):
            batch = [places[index] for index in indices]
            windows = [document.windows[number] for document, number in batch]
            given = [document.given and spans_in(document.windows[n], document.given) for document, n in batch]
            contents = yield from options.extractor.run(windows, given, request)
            for (document, number), content in zip(batch, contents, strict=True):
                document.contents[number] = content
            yield
            if count % _BATCHES_PER_RELEASE == 0:
                release_freed_memory()

    def postprocess(self, document: Document, options: _Options) -> Record:
        """Join the windows' contents, find out which mentions are one thing, and write the record."""
        text = document.fields["text"]
        if document.error:
            return {**document.fields, "entities": [], "relations": [], "error": document.error}
        mentions = _join_entities(document, self.model.config.nested_entities)
        relations = _join_relations(document, mentions, options.extractor.schema)

        window_starts = [window.owned.start for window in document.windows]
        # Those of a long text take as much memory as its record.
        document.windows, document.contents = [], {}

        related = [(relation.head, relation.tail) for relation in relations if relation.score >= SURE_SCORE]
        number_names(text, mentions, related)
        names = [mention for mention in mentions if not mention.is_reference]
        found = {"entities": [name.to_dict(text) for name in names if name.span.label or document.given is not None]}

        if self.model.linker and document.given is None:
            self._link(text, [mention for mention in mentions if mention.vector is not None], window_starts)
            found["references"] = [mention.to_dict(text) for mention in mentions if mention.is_reference]
            if options.resolve:
                relations = name_arguments(text, mentions, relations, window_starts)
        found["relations"] = [relation.to_dict(text) for relation in relations if relation.score >= options.threshold]
        return {**document.fields, **found}

    @torch.inference_mode()
    def _link(self, text: str, mentions: list[FoundEntity], window_starts: list[int]) -> None:
        vectors = torch.from_numpy(np.array([mention.vector for mention in mentions])).to(self.model.device)
        wider = self.model.config.wider_types
        # "The company" is a reference to an organization, and may stand for a name of a narrower type.
        spans = (m.span._replace(label=wider.get(m.span.label, m.span.label)) for m in mentions)
        widened = [replace(m, span=span) for m, span in zip(mentions, spans, strict=True)] if wider else mentions
        candidates = find_candidates(text, widened, window_starts)
        batches = iter(lambda: list(islice(candidates, _REFERENCES_PER_BATCH)), [])
        scored = (zip(b, self.model.score_candidates(vectors, b)[:, 1:].exp().tolist(), strict=True) for b in batches)
        link_references(mentions, chain.from_iterable(scored))

    def save_pretrained(self, save_directory: str, **kwargs: Any) -> None:
        self.model.save_pretrained(save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, **kwargs: Any) -> Any:
        return self.model.push_to_hub(repo_id, **kwargs)


def _lists_spans(value: Any) -> bool:
    """Whether a field is empty, or holds what an earlier extraction or an annotation put there."""
    return value is None or (isinstance(value, list) and all(isinstance(v, Mapping) and "start" in v for v in value))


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
