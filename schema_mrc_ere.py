"""The labels to extract and the wordings that ask for them, read from a dict or from YAML."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from .records_mrc_ere import InputError, Label, located, suggest

SchemaSource = Mapping[str, Any] | str | os.PathLike[str]

MAX_LABELS = 2_000
MAX_WORDINGS = 32
MAX_WORDING_LENGTH = 500

_ENTITY_WORDINGS = ("Which {name} is mentioned?", "Find every {name} in the text.", "Which words name a {name}?")
_RELATION_WORDINGS = ("{head} {name} what?", "What is the {name} of {head}?", "Follow {name} forward from {head}.")
_REVERSE_WORDINGS = ("Who or what {name} {head}?", "{head} is whose {name}?", "Trace {name} back from {head}.")
REFERENCE_WORDINGS = ("Which words stand for a {name} without naming it?",)
_STATUS_WORDINGS = ("Is the fact {name}?",)
_QUALIFIER_WORDINGS = ("What is the fact's {name}?",)


@dataclass(frozen=True)
class EntityType:
    """With `reference_questions`, words that stand for such an entity, like "she", are found and linked too."""

    name: str
    questions: tuple[str, ...]
    reference_questions: tuple[str, ...] = ()
    description: str = ""


@dataclass(frozen=True)
class FollowUp:
    """A question about a triple: whether it has a status, or which mention of one of `types` is its qualifier."""

    questions: tuple[str, ...]
    types: tuple[Label, ...] = ()


@dataclass(frozen=True)
class RelationType:
    """A relation. `reverse_questions` ask for the heads, with the tail in the `{head}` slot."""

    name: str
    head: tuple[Label, ...]
    tail: tuple[Label, ...]
    symmetric: bool
    questions: tuple[str, ...]
    reverse_questions: tuple[str, ...]
    statuses: dict[str, FollowUp] = field(default_factory=dict)
    qualifiers: dict[str, FollowUp] = field(default_factory=dict)
    description: str = ""


@dataclass(frozen=True)
class Schema:
    """Every label with all of its settings filled in, in sorted order."""

    entities: dict[str, EntityType]
    relations: dict[str, RelationType]

    @classmethod
    def parse(cls, source: SchemaSource, defaults: "Schema | None" = None) -> "Schema":
        """Read a schema from a dict or from a YAML or JSON file.

        Args:
            source: The schema. It decides which labels there are.
            defaults: Gives the settings that `source` omits for a label, and the entity types if it lists none.
        """
        with located("schema" if isinstance(source, Mapping) else str(source)):
            return cls.from_sections(read_sections(source), defaults or cls({}, {}))

    @classmethod
    def from_sections(cls, sections: Mapping[str, Mapping[str, Mapping[str, Any]]], defaults: "Schema") -> "Schema":
        entities = {
            str(label): _parse_entity(label, settings, defaults.entities.get(label))
            for label, settings in sections.get("entities", {name: {} for name in defaults.entities}).items()
        }
        relations = {
            str(label): _parse_relation(label, settings, defaults.relations.get(label), entities)
            for label, settings in sections.get("relations", {}).items()
        }
        return cls(dict(sorted(entities.items())), dict(sorted(relations.items())))

    def to_dict(self) -> dict[str, Any]:
        def plain(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: plain(item) for key, item in value.items() if item not in ((), {}, "")}
            return list(value) if isinstance(value, tuple) else value

        return {section: plain(labels) for section, labels in asdict(self).items()}

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.to_dict(), allow_unicode=True, sort_keys=False, width=120)

    def first_wordings(self, count: int) -> "Schema":
        """The same labels, with at most `count` wordings of each question."""
        if count < 1:
            raise InputError(f"a question needs at least 1 wording, not {count}")
        return Schema(
            {label: replace(entity, questions=entity.questions[:count]) for label, entity in self.entities.items()},
            {
                label: replace(r, questions=r.questions[:count], reverse_questions=r.reverse_questions[:count])
                for label, r in self.relations.items()
            },
        )

    @property
    def symmetric(self) -> list[str]:
        return [label for label, relation in self.relations.items() if relation.symmetric]


@lru_cache(maxsize=4096)
def label_words(label: str) -> str:
    """Turn "OrgBased_In" into "org based in"."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\-/:{}]", " ", label)
    return " ".join(words.lower().split()) or "item"


def read_sections(source: SchemaSource) -> dict[str, dict[str, Mapping[str, Any]]]:
    """The sections that a schema lists, each as label -> stated settings."""
    content: Any = source
    if isinstance(source, str | os.PathLike):
        try:
            with Path(source).open(encoding="utf-8-sig") as file:
                content = parse_yaml(file.read(MAX_YAML_LENGTH + 1))
        except (OSError, UnicodeError) as error:
            raise InputError(f"cannot read the schema: {getattr(error, 'strerror', 'it is not UTF-8')}") from None
    if not isinstance(content, Mapping) or not content:
        raise InputError("expected a mapping with 'entities', 'relations' or both")
    for section in content:
        _require_key(section, ["entities", "relations"])
    return {section: _read_labels(section, labels) for section, labels in content.items()}


def _read_labels(section: str, labels: Any) -> dict[str, Mapping[str, Any]]:
    if isinstance(labels, list | tuple) and all(isinstance(label, str) for label in labels):
        labels = dict.fromkeys(labels)
    labels = {} if labels is None else labels
    if not isinstance(labels, Mapping):
        raise InputError(f"'{section}' must be a list of names, or a mapping from names to settings")
    if len(labels) > MAX_LABELS:
        raise InputError(f"'{section}' has {len(labels):,} labels; the limit is {MAX_LABELS:,}")
    for label, settings in labels.items():
        if not isinstance(label, str) or not label.strip():
            raise InputError(f"{label!r} in '{section}' is no name; put it in quotes")
        if not isinstance(settings, Mapping | None):
            raise InputError(f"the settings of {label!r} must be a mapping, such as {{name: ...}}")
    return {label: settings or {} for label, settings in labels.items()}


def _parse_entity(label: str, settings: Mapping[str, Any], default: EntityType | None) -> EntityType:
    with located(f"entity {label!r}{line_of(label)}"):
        name = _parse_name(label, settings, EntityType, default)
        kept = default.questions if default and default.name == name else fill_name(_ENTITY_WORDINGS, name)
        references = settings.get("reference_questions", default.reference_questions if default else ())
        questions = _parse_wordings(settings.get("questions") or kept, slots=())
        references = _parse_wordings(references, slots=()) if references else ()
        return EntityType(name, questions, references, _parse_description(settings))


def _parse_relation(
    label: str,
    settings: Mapping[str, Any],
    default: RelationType | None,
    entities: Mapping[str, EntityType],
) -> RelationType:
    with located(f"relation {label!r}{line_of(label)}"):
        name = _parse_name(label, settings, RelationType, default)
        any_type: tuple[Label, ...] = tuple(entities) or (None,)
        wordings = fill_name(_RELATION_WORDINGS, name), fill_name(_REVERSE_WORDINGS, name)
        fresh = RelationType(name, any_type, any_type, False, *wordings)
        default = default or fresh
        if default.name != name:
            default = replace(default, questions=fresh.questions, reverse_questions=fresh.reverse_questions)
        symmetric = settings.get("symmetric", default.symmetric)
        if not isinstance(symmetric, bool):
            raise InputError("'symmetric' must be true or false")
        head = _parse_types("head", settings, default.head, entities)
        tail = _parse_types("tail", settings, default.tail, entities)
        if symmetric:
            head = tail = sort_labels(head + tail)
        questions = _parse_wordings(settings.get("questions") or default.questions, ("{head}", "{tail_type}"))
        reverse = _parse_wordings(settings.get("reverse_questions") or default.reverse_questions, ("{head}",))
        statuses = _parse_follow_ups("statuses", settings, default.statuses, ())
        qualifiers = _parse_follow_ups("qualifiers", settings, default.qualifiers, any_type)
        return RelationType(
            name, head, tail, symmetric, questions, reverse, statuses, qualifiers, _parse_description(settings)
        )


def _parse_follow_ups(
    key: str, settings: Mapping[str, Any], defaults: dict[str, FollowUp], any_type: tuple[Label, ...]
) -> dict[str, FollowUp]:
    if key not in settings:
        return defaults
    follow_ups = {}
    for name, own in _read_labels(key, settings[key]).items():
        for setting in own:
            _require_key(setting, ["questions", "types"] if any_type else ["questions"])
        wordings = fill_name(_QUALIFIER_WORDINGS if any_type else _STATUS_WORDINGS, label_words(name))
        default = defaults.get(name) or FollowUp(wordings, any_type)
        questions = _parse_wordings(own.get("questions") or default.questions, slots=())
        follow_ups[str(name)] = FollowUp(questions, _parse_type_list("types", own.get("types") or default.types))
    return dict(sorted(follow_ups.items()))


def _parse_name(label: str, settings: Mapping[str, Any], kind: type, default: EntityType | RelationType | None) -> str:
    for key in settings:
        _require_key(key, kind.__annotations__)
    name = settings.get("name") or (default.name if default else label_words(label))
    if not isinstance(name, str):
        raise InputError("'name' must be text")
    return str(name)


def _parse_description(settings: Mapping[str, Any]) -> str:
    description = settings.get("description") or ""
    if not isinstance(description, str) or len(description) > MAX_WORDING_LENGTH:
        raise InputError(f"'description' must be text of at most {MAX_WORDING_LENGTH} characters")
    return " ".join(description.split())


def _require_key(key: Any, known: Collection[str]) -> None:
    if key not in known:
        raise InputError(f"unknown key {key!r}{line_of(key)}. {suggest(key, known)}")


def _parse_types(
    side: str, settings: Mapping[str, Any], default: tuple[Label, ...], entities: Mapping[str, EntityType]
) -> tuple[Label, ...]:
    labels = settings.get(side) or [label for label in default if label is None or label in entities]
    if not labels:
        raise InputError(f"its {side} is one of {list(default)}, and 'entities' lists none of them")
    types = _parse_type_list(side, labels)
    require_types(side, types, entities)
    return types


def _parse_type_list(key: str, labels: Any) -> tuple[Label, ...]:
    labels = [labels] if isinstance(labels, str) else labels
    if not isinstance(labels, list | tuple) or not all(isinstance(label, str | None) for label in labels):
        raise InputError(f"'{key}' must be a list of entity types")
    return sort_labels(label and str(label) for label in labels)


def require_types(subject: str, types: Iterable[Label], entities: Collection[str]) -> None:
    for label in types:
        if label is not None and label not in entities:
            raise InputError(f"{subject} type {label!r} is not among the entities. {suggest(label, entities)}")


def _parse_wordings(wordings: Any, slots: tuple[str, ...]) -> tuple[str, ...]:
    wordings = [wordings] if isinstance(wordings, str) else wordings
    if not isinstance(wordings, list | tuple) or not all(isinstance(w, str) and w.strip() for w in wordings):
        raise InputError("questions must be a list of strings; in YAML, quote one that starts with a brace")
    if len(wordings) > MAX_WORDINGS or max(map(len, wordings)) > MAX_WORDING_LENGTH:
        raise InputError(f"the limit is {MAX_WORDINGS} questions of {MAX_WORDING_LENGTH} characters")
    for wording in wordings:
        for slot in re.findall(r"\{\w*\}", wording):
            if slot not in slots:
                raise InputError(f"unknown slot {slot} in {wording!r}. {suggest(slot, slots)}")
        if slots and "{head}" not in wording:
            raise InputError(f"the question {wording!r} needs {{head}}, where the head's text goes")
    return tuple(dict.fromkeys(map(str, wordings)))


def fill_name(templates: tuple[str, ...], name: str) -> tuple[str, ...]:
    return tuple(template.replace("{name}", re.sub("[{}]", "", name)) for template in templates)


def sort_labels(labels: Iterable[Label]) -> tuple[Label, ...]:
    return tuple(sorted(set(labels), key=lambda label: (label is None, label)))


MAX_YAML_LENGTH = 5_000_000


class _Placed(str):
    line = 0


class _Loader(yaml.SafeLoader):
    def construct_placed(self, node: yaml.ScalarNode) -> _Placed:
        text = _Placed(node.value)
        text.line = node.start_mark.line + 1
        return text

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # PyYAML would keep the last of two equal keys without a word.
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise InputError(f"{key.value!r} on line {key.start_mark.line + 1} is listed twice")
            seen.add(key.value if isinstance(key, yaml.ScalarNode) else None)
        return super().construct_mapping(node, deep)


_Loader.add_constructor("tag:yaml.org,2002:str", _Loader.construct_placed)


def parse_yaml(text: str, with_lines: bool = True) -> Any:
    """With `with_lines`, each string remembers its line for `line_of`."""
    if len(text) > MAX_YAML_LENGTH:
        raise InputError(f"it is longer than the limit of {MAX_YAML_LENGTH:,} characters")
    try:
        # YAML forbids the tabs that indent some JSON.
        return yaml.load(text.expandtabs(2), _Loader if with_lines else yaml.SafeLoader)
    except InputError:
        raise
    # YAML reads 2020-13-45 as a date, and then finds that it is none.
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        problem = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise InputError(f"not valid YAML or JSON: {problem}") from None


def line_of(value: object) -> str:
    """The words " on line N" for a string that `parse_yaml` read, and nothing for any other value."""
    return f" on line {value.line}" if isinstance(value, _Placed) else ""
