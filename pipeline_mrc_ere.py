"""`pipeline("relation-extraction")`: texts in, records out."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from numbers import Real
from typing import Any

from transformers import Pipeline

from .extraction_mrc_ere import Document, interview_documents, read_document, write_record
from .extractor_mrc_ere import Extractor
from .interview_mrc_ere import Findings, Request
from .labels_mrc_ere import read_wanted
from .records_mrc_ere import InputError, Record, located
from .runtime_mrc_ere import choose_encoder
from .schema_mrc_ere import Schema, SchemaSource

# Enough windows to sort by length with little padding, and few enough to keep a stream's memory flat.
_WINDOWS_PER_GROUP = 512


class RelationExtractionPipeline(Pipeline):
    """Extracts entities and relations.

    Example:
        >>> extract = pipeline("relation-extraction", model=folder_or_repo, trust_remote_code=True)
        >>> extract("Mira Holt works for Norvane.")["relations"]

    Args:
        precision: The encoder's number format: "auto", "fp32", "bf16", "fp16" or "int8".
    """

    # The model loads its own tokenizer.
    _load_tokenizer = False
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, model: Any, *args: Any, precision: str = "auto", **kwargs: Any) -> None:
        super().__init__(model.eval(), *args, **kwargs)
        self.tokenizer = model.tokenizer
        self.precision = precision
        self._start()

    def _start(self) -> None:
        self.precision, self._encode = choose_encoder(self.model.encoder, self.model.window_builder, self.precision)
        self._cached_plan = lru_cache(maxsize=16)(self._plan)

    def __getstate__(self) -> dict[str, Any]:
        """`Dataset.map` pickles the pipeline, for its cache key and its workers. What changes with use stays out."""
        return {name: value for name, value in vars(self).items() if name not in ("_encode", "_cached_plan")}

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
        options = {**self._forward_params, **self._sanitize_parameters(**kwargs)[1]}
        options["plan"] = self._cached_plan(options.pop("schema", None))
        if isinstance(inputs, str | Mapping):
            return self._extract([self.preprocess(inputs, options["plan"])], options)[0]
        if isinstance(inputs, bytes) or not (isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")):
            raise InputError(f"expected a text, a record or many of them, found {type(inputs).__name__}")
        if hasattr(inputs, "iloc") and hasattr(inputs, "columns"):
            raise InputError("a DataFrame iterates over its column names; pass its text column or its records")
        records = self._stream(inputs, batch_size or self._batch_size or _WINDOWS_PER_GROUP, options)
        return list(records) if isinstance(inputs, list | tuple) else records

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

    def _plan(self, schema_json: str | None) -> Extractor:
        return Extractor(self.model, self._encode, Schema.parse(json.loads(schema_json)) if schema_json else None)

    @property
    def extractor(self) -> Extractor:
        """What a call without `schema` asks. Its `wanted` holds the labels that come back."""
        return self._cached_plan(self._forward_params.get("schema"))

    def _stream(self, inputs: Any, max_inputs: int, options: dict[str, Any]) -> Iterator[Record]:
        group: list[Document] = []
        windows = 0
        for number, item in enumerate(inputs, 1):
            with located(f"input {number}"):
                group.append(self.preprocess(item, options["plan"]))
            windows += len(group[-1].windows)
            if len(group) >= max_inputs or windows >= _WINDOWS_PER_GROUP:
                yield from self._extract(group, options)
                group, windows = [], 0
        yield from self._extract(group, options)

    def _extract(self, documents: list[Document], options: dict[str, Any]) -> list[Record]:
        with self.device_placement():
            findings = self._forward(documents, **options)
        return [self.postprocess(pair, options["plan"]) for pair in zip(documents, findings, strict=True)]

    def preprocess(self, item: str | Mapping[str, Any], plan: Extractor) -> Document:
        return read_document(item, self.model.window_builder, plan.match_type)

    def _forward(
        self, documents: list[Document], plan: Extractor, threshold: float | None = None, **request: bool
    ) -> list[list[Findings]]:
        threshold = self.model.config.threshold if threshold is None else threshold
        return interview_documents(plan, documents, Request(threshold, **request))

    def postprocess(self, interviewed: tuple[Document, list[Findings]], plan: Extractor) -> Record:
        return write_record(*interviewed, plan.schema, self.model.config.nested_entities)

    def save_pretrained(self, save_directory: str, **kwargs: Any) -> None:
        self.model.save_pretrained(save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, **kwargs: Any) -> Any:
        return self.model.push_to_hub(repo_id, **kwargs)
