"""Recognises the entity labels of common taggers and corpora."""

from collections.abc import Mapping
from functools import lru_cache

from .errors_mrc_ere import InputError, suggest
from .schema_mrc_ere import EntityType, label_words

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


def match_type(label: str, types: Mapping[str, EntityType]) -> str:
    """The one type in a schema that a tagger's label means."""
    if label in types:
        return label
    for meaning in label_words, kind_of:
        found = [key for key, entity in types.items() if meaning(label) in (meaning(key), meaning(entity.name))]
        if len(found) == 1:
            return found[0]
    raise InputError(f"unknown entity type {label!r}. {suggest(label, types)} Rename such entities or leave them out.")
