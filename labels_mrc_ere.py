"""What a label means: a trained one, under whatever name, or a new one that has to be asked."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import product, takewhile
from typing import Any, NamedTuple

from .records_mrc_ere import InputError, Label, located, suggest
from .schema_mrc_ere import EntityType, RelationType, Schema, SchemaSource, fill_name, label_words, read_sections

_SYNONYMS = {
    "person": ("per", "pers", "peop", "people", "persons", "human", "人物"),
    "organization": ("org", "organisation", "organizations", "机构"),
    "location": ("loc", "place", "locations", "地点"),
    "other": ("misc", "miscellaneous", "other entity"),
}
_SUBTYPES = {
    "organization": ("company", "institution", "企业"),
    "location": ("gpe", "fac", "facility"),
    "date": ("time",),
}
_SPELLINGS = {word: kind for kind, synonyms in _SYNONYMS.items() for word in synonyms}
_KINDS = {word: kind for kind, subtypes in _SUBTYPES.items() for word in subtypes}


@lru_cache(maxsize=4096)
def spelled_out(label: str) -> str:
    """One word for all labels that mean the same: "person" for PER, Peop or PERSON. Any other gives its own words."""
    words = label_words(label)
    return _SPELLINGS.get(words, words)


def kind_of(label: str) -> str:
    """As `spelled_out`, but a subtype such as GPE gives its type."""
    words = spelled_out(label)
    return _KINDS.get(words, words)


def find_meant(name: str, known: Mapping[str, EntityType | RelationType], or_wider: bool = False) -> str | None:
    """The one known label that a name means. With `or_wider`, a subtype such as GPE means the type that holds it."""
    if name in known:
        return name
    meanings: list[Callable[[str], str]] = [label_words, _stems, kind_of] if or_wider else [label_words, _stems]
    for meaning in meanings:
        found = [key for key, entry in known.items() if meaning(name) in _meanings(key, entry, meaning)]
        if len(found) == 1:
            return found[0]
    return None


# One wording each, since every wording costs a pass of the encoder. The second is UMT's fuzzy question.
NEW_TYPE_WORDINGS = ("Which {name} is mentioned?",)
NEW_RELATION_WORDINGS = ("What is the {name} of {head}?",)
_RAREST_HEAD_SHARE = 0.02
# Shorter words have too many true neighbours.
_SHORTEST_MISSPELT = 5


class Routes(NamedTuple):
    """The trained label behind each wanted one. A label that is missing here is new."""

    types: dict[str, str]
    relations: dict[str, str]


def read_wanted(
    source: SchemaSource,
    trained: Schema,
    pieces_of: Callable[[str], list[int]] | None = None,
    phrase_heads: bool = False,
) -> Schema:
    """A caller's schema with all settings filled in. A label that means a trained one gets that one's wordings.

    Args:
        pieces_of: Tokenises. With it, a new label that looks like a misspelt trained one is refused.
        phrase_heads: Whether the model can find a new relation's head where that is no entity.
    """
    with located("schema" if isinstance(source, Mapping) else str(source)):
        sections = read_sections(source)
        if pieces_of:
            for section, known in ("entities", trained.entities), ("relations", trained.relations):
                for label, settings in sections.get(section, {}).items():
                    if not (
                        settings.get("questions")
                        or settings.get("description")
                        or _meant_by_entry(label, settings, known)
                    ):
                        _refuse_misspelling(_name(label, settings), known, pieces_of)
        defaults = _defaults_for(sections, trained, phrase_heads)
        wanted = Schema.from_sections(sections, defaults)
        for label, kind in product(wanted.relations, ("statuses", "qualifiers")):
            asked, learned = (getattr(schema.relations[label], kind).keys() for schema in (wanted, defaults))
            if asked - learned:
                raise InputError(f"the model was not trained on the {kind} {sorted(asked - learned)} of {label!r}")
        return wanted


def as_new_relation(name: str) -> dict[str, Any]:
    """The settings under which a relation is new and read by its name, also where that is a trained label's."""
    return {"name": name, "questions": fill_name(NEW_RELATION_WORDINGS, name), "symmetric": False}


def _refuse_misspelling(
    name: str, known: Mapping[str, EntityType | RelationType], pieces_of: Callable[[str], list[int]]
) -> None:
    """Asked as a new label, a slip of the keyboard gives false triples or none.

    "funded by" is one letter from "founded by", and is meant. It is told from a slip by the tokenizer, which has a
    single piece for every common word.
    """
    plain = " ".join(re.findall(r"\w+", name.lower()))
    for label, entry in known.items():
        for right in {label_words(label), label_words(entry.name)}:
            if len(right) >= _SHORTEST_MISSPELT and abs(len(right) - len(plain)) <= 1:
                start = _shared_start(plain, right)
                end = _shared_start(plain[start:][::-1], right[start:][::-1])
                typed, wanted = plain[start : len(plain) - end], right[start : len(right) - end]
                is_swap = len(typed) in (0, 2) and typed == wanted[::-1]
                is_slip = len(typed) <= 1 and len(wanted) <= 1
                if is_swap or (
                    is_slip and any(len(pieces_of(f" {w}")) > 1 for w in {*plain.split()} - {*right.split()})
                ):
                    raise InputError(
                        f"the model was not trained on {name!r}. Did you mean {label!r}? If it is a label of its own, "
                        "give it 'questions' or a 'description'."
                    )


def _shared_start(one: str, other: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, one, other))))


def _defaults_for(
    sections: Mapping[str, Mapping[str, Mapping[str, Any]]], trained: Schema, phrase_heads: bool
) -> Schema:
    listed = sections.get("entities", {label: {} for label in trained.entities})
    meant = match_labels(listed, trained.entities)
    entities = {}
    for label, settings in listed.items():
        name = _name(label, settings)
        if known := meant.get(label):
            entities[label] = replace(
                trained.entities[known], name=settings.get("name") or trained.entities[known].name
            )
        else:
            entities[label] = EntityType(name, fill_name(NEW_TYPE_WORDINGS, name))

    def renamed(types: tuple[Label, ...]) -> tuple[Label, ...]:
        """Nobody knows which trained type a new one belongs to, so it fits everywhere."""
        fitting = [label for label in listed if label not in meant or meant[label] in types]
        return (*fitting, *(label for label in types if label is None)) or types

    any_head: tuple[Label, ...] = tuple(entities) or (None,)
    any_tail = any_head
    if "entities" not in sections and trained.relations:
        # An argument may be any phrase. But where each head costs a reading, nothing is asked of dates and the like.
        headed = Counter(head for relation in trained.relations.values() for head in relation.head)
        usual = tuple(head for head, count in headed.items() if count >= _RAREST_HEAD_SHARE * len(trained.relations))
        any_tail = (*entities, None)
        any_head = any_tail if phrase_heads else usual
    relations = {}
    for label, settings in sections.get("relations", {}).items():
        name = _name(label, settings)
        if known := _meant_by_entry(label, settings, trained.relations):
            relation = trained.relations[known]
            name = settings.get("name") or relation.name
            relations[label] = replace(relation, name=name, head=renamed(relation.head), tail=renamed(relation.tail))
        else:
            wordings = (label,) if "{head}" in label else fill_name(NEW_RELATION_WORDINGS, name)
            relations[label] = RelationType(name, any_head, any_tail, False, wordings, wordings)
    return Schema(entities, relations)


def match_labels(
    labels: Mapping[str, Mapping[str, Any]], known: Mapping[str, EntityType | RelationType], or_wider: bool = False
) -> dict[str, str]:
    """The known label that each means. Two that mean the same one cannot be told apart by it, and are left out."""
    meant = {label: _meant_by_entry(label, settings, known, or_wider) for label, settings in labels.items()}
    claims = Counter(meant.values())
    return {label: found for label, found in meant.items() if found and (label == found or claims[found] == 1)}


def _meant_by_entry(
    label: str, settings: Mapping[str, Any], known: Mapping[str, EntityType | RelationType], or_wider: bool = False
) -> str | None:
    """The one known label that has this key, name or question. A stated name counts in place of the key."""
    if label in known and settings.get("name") in (None, known[label].name):
        return label
    by_question = (key for key, entry in known.items() if label in entry.questions)
    return find_meant(_name(label, settings), known, or_wider) or next(by_question, None)


def find_routes(wanted: Schema, trained: Schema, answers_new_labels: bool) -> Routes:
    """A label is trained if its questions are, and for a relation if its known types are those trained with it."""
    types = _by_wordings(wanted.entities, trained.entities)
    relations = _by_wordings(wanted.relations, trained.relations)
    if not answers_new_labels:
        return Routes(
            _require_trained("entity type", wanted.entities, trained.entities, types),
            _require_trained("relation", wanted.relations, trained.relations, relations),
        )

    def fits(asked: tuple[Label, ...], learned: tuple[Label, ...]) -> bool:
        return all(types[label] in learned for label in asked if label in types)

    return Routes(
        types,
        {
            label: known
            for label, known in relations.items()
            if fits(wanted.relations[label].head, trained.relations[known].head)
            and fits(wanted.relations[label].tail, trained.relations[known].tail)
        },
    )


def _by_wordings(wanted: Mapping[str, Any], trained: Mapping[str, Any]) -> dict[str, str]:
    owners = {wording: label for label, entry in trained.items() for wording in entry.questions}
    routes = {}
    for label, entry in wanted.items():
        if label in trained and set(entry.questions) <= set(trained[label].questions):
            routes[label] = label
        elif len(found := {owners.get(wording) for wording in entry.questions}) == 1 and (owner := found.pop()):
            routes[label] = owner
    return routes


def _require_trained(
    kind: str, wanted: Mapping[str, Any], trained: Mapping[str, Any], routes: dict[str, str]
) -> dict[str, str]:
    for label in sorted(wanted.keys() - routes.keys()):
        if label not in trained:
            raise InputError(
                f"this model was not trained on the {kind} {label!r} and does not answer new labels. "
                f"{suggest(label, trained)} To add it, train on annotated examples."
            )
        warnings.warn(f"this model asks for {label!r} only in the wordings it was trained on", stacklevel=2)
    return {label: routes.get(label, label) for label in wanted}


def _name(label: str, settings: Mapping[str, Any]) -> str:
    name = settings.get("name")
    return name if name and isinstance(name, str) else label_words(label)


def _meanings(key: str, entry: EntityType | RelationType, meaning: Callable[[str], str]) -> set[str]:
    """A trained verb such as "killed" also goes by its bare form, if one of its questions shows that to be a verb."""
    names = {key, entry.name}
    if meaning is _stems and entry.name.endswith("ed"):
        verbs = re.findall(r"\bdid \{head\} (\w+)", " ".join(entry.questions))
        names.update(verb for verb in verbs if entry.name in (f"{verb}d", f"{verb}ed"))
    return set(map(meaning, names))


@lru_cache(maxsize=4096)
def _stems(name: str) -> str:
    """Alike for "Work_For", "works for" and "worked for".

    A last word keeps its -ed, which may turn the relation round: a book's `author` has `authored` the book.
    """
    return re.sub(r"(?<=\w{3})(ed(?= )|es|e|s)\b", "", spelled_out(name))
