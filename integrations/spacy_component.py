"""`nlp.add_pipe("mrc_ere")`.

spaCy imports this module for every pipeline that it builds, so torch and the model are loaded on first use.
"""

import io
import shutil
import tempfile
import warnings
import weakref
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans, minibatch

from mrc_ere.records_mrc_ere import InputError, Record

# What the labels of spaCy's English pipelines mean to the default model, where their names do not say.
_TYPE_OF_SPACY_LABEL = {
    "NORP": "nationality",
    **dict.fromkeys(("MONEY", "PERCENT", "QUANTITY", "CARDINAL", "ORDINAL"), "amount"),
    **dict.fromkeys(("PRODUCT", "EVENT", "WORK_OF_ART", "LAW", "LANGUAGE"), "other"),
}


class Relation(NamedTuple):
    """With a `head_reference`, such as "she", the `head` is her name elsewhere in the text. So too for the tail."""

    head: Span
    label: str
    tail: Span
    score: float
    status: str | None
    qualifiers: dict[str, Span]
    head_reference: Span | None
    tail_reference: Span | None


class MrcEreComponent:
    """Sets `doc._.relations`, `doc._.record`, `doc.spans[name]`, and `doc.ents` unless they are set already."""

    def __init__(self, name: str, model: str | None, use_ents: bool, options: dict[str, Any]) -> None:
        self.name, self.model, self.use_ents, self.options = name, model, use_ents, options
        # Only the record is stored on a Doc, since spaCy cannot serialize spans there.
        Doc.set_extension("record", default=None, force=True)
        Doc.set_extension("relations", getter=relations_of, force=True)

    @cached_property
    def extract(self) -> Any:
        from mrc_ere.default_model.loading import load

        return load(self.model, **self.options)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            inputs = [{"text": doc.text, "entities": self._given(doc) if self.use_ents else None} for doc in batch]
            for doc, record in zip(batch, self.extract(inputs), strict=True):
                self._annotate(doc, record)
                yield doc

    def _given(self, doc: Doc) -> list[dict[str, Any]]:
        if len(doc) and not doc.has_annotation("ENT_IOB") and not doc.ents:
            raise InputError("use_ents is on, but nothing has set doc.ents. Add mrc_ere after a component that does.")
        types = {label: self._type_of(label) for label in {entity.label_ for entity in doc.ents}}
        return [
            {"start": entity.start_char, "end": entity.end_char, "label": types[entity.label_]}
            for entity in doc.ents
            if types[entity.label_]
        ]

    def _type_of(self, label: str) -> str | None:
        for name in label, _TYPE_OF_SPACY_LABEL.get(label, label):
            with suppress(InputError):
                return self.extract.extractor.match_type(name)
        warnings.warn(f"the model has no type for {label} entities, so they take part in no relation", stacklevel=2)
        return None

    def _annotate(self, doc: Doc, record: Record) -> None:
        if record.get("error"):
            warnings.warn(f"nothing was extracted from a text: {record['error']}", stacklevel=2)
        doc._.record = record
        entities = [_span(doc, entity) for entity in record["entities"]]
        doc.spans[self.name] = entities
        if not self.use_ents and not doc.has_annotation("ENT_IOB"):
            doc.set_ents(filter_spans(entities))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """spaCy saves the settings. This saves the checkpoint and the schema file, where they name local ones."""
        folder, schema = Path(path).resolve(), self.options["schema"]
        folder.mkdir(parents=True, exist_ok=True)
        if self.model and Path(self.model).is_dir() and Path(self.model).resolve() != folder / "model":
            steps = shutil.ignore_patterns("checkpoint-*")
            shutil.copytree(self.model, folder / "model", ignore=steps, dirs_exist_ok=True)
        if isinstance(schema, str) and Path(schema).resolve().parent != folder:
            shutil.copy(schema, folder / f"schema{Path(schema).suffix}")

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        folder = Path(path).resolve()
        if self.model and (folder / "model").is_dir():
            self.model = str(folder / "model")
        if isinstance(self.options["schema"], str):
            self.options["schema"] = str(folder / f"schema{Path(self.options['schema']).suffix}")
        vars(self).pop("extract", None)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.to_disk(Path(folder, "files"))
            return Path(shutil.make_archive(f"{folder}/archive", "zip", Path(folder, "files"))).read_bytes()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        folder = tempfile.mkdtemp()
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        zipfile.ZipFile(io.BytesIO(data)).extractall(folder)
        return self.from_disk(folder)


@Language.factory(
    "mrc_ere",
    default_config={"model": None, "schema": None, "threshold": None, "use_ents": False, "options": {}},
    assigns=["doc.ents", "doc.spans", "doc._.record", "doc._.relations"],
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    schema: str | dict[str, Any] | None,
    threshold: float | None,
    use_ents: bool,
    options: dict[str, Any],
) -> MrcEreComponent:
    """`model`, `schema`, `threshold` and any further `options` are those of `mrc_ere.load`."""
    return MrcEreComponent(name, model, use_ents, {"schema": schema, "threshold": threshold, **options})


def relations_of(doc: Doc) -> list[Relation]:
    def reference(relation: Record, key: str) -> Span | None:
        return _span(doc, relation[key]) if relation.get(key) else None

    return [
        Relation(
            _span(doc, relation["head"]),
            relation["label"],
            _span(doc, relation["tail"]),
            relation["score"],
            relation.get("status"),
            {name: _span(doc, span) for name, span in (relation.get("qualifiers") or {}).items()},
            reference(relation, "head_reference"),
            reference(relation, "tail_reference"),
        )
        for relation in (doc._.record["relations"] if doc._.record else [])
    ]


def _span(doc: Doc, span: Record) -> Span:
    """The tokens that cover a record's span, which may start or end inside one."""
    covering = doc.char_span(span["start"], span["end"], span.get("label") or "", alignment_mode="expand")
    assert covering is not None
    return covering
