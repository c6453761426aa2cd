"""Finds the things that one record mentions, and the id under which other records would know each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mrc_ere.records_mrc_ere import Label, Record, Span
from mrc_ere.references_mrc_ere import Words, fullest_name, is_pronoun, kind_of_name, merge_names, words_of

from .aliases import Aliases
from .names import identifies, key_of
from .namesakes import Traits, conflict, consistent, find_traits, tell_apart
from .statements import digest

# Each of a text's things of one name is compared with the earlier ones, up to this many.
_MAX_TWINS = 20


class Thing(NamedTuple):
    """`id` is that of its node, unless its `traits` turn out to conflict with those of a namesake."""

    id: str
    name: str
    label: Label
    mentions: list[Span]
    traits: Traits = frozenset()
    is_listed: bool = False


def find_things(record: Record, key: str, aliases: Aliases) -> Iterator[Thing]:
    """`key` is the record's `document_key`."""
    text = record["text"]
    pairs = [(Span.of(relation["head"]), Span.of(relation["tail"])) for relation in record["relations"]]
    referents = _group_mentions(record, pairs)
    traits = find_traits(record, [span for mentions in referents for span in mentions])
    # "Norvane Inc. owns Norvane Ltd." is about two firms, so there the legal form counts.
    rivals = {span for pair in pairs if _differ_only_in_form(text, *pair) for span in pair}
    if traits:
        referents = [part for mentions in referents for part in _split_namesakes(text, mentions, traits)]
    taken: dict[tuple[Label, Words], list[Traits]] = defaultdict(list)
    for mentions in referents:
        best = fullest_name(text, mentions) if len(mentions) > 1 else mentions[0]
        name, label, kind = written_at(text, best), best.label, kind_of_name(best.label)
        unlisted = []
        for span in mentions:
            if aliases.names and (listed := aliases.find(written_at(text, span), kind) or aliases.find(name, kind)):
                yield Thing(_node_id(label, "", listed[1]), listed[0], label, [span], is_listed=True)
            else:
                unlisted.append(span)
        if not unlisted:
            continue
        own = consistent(trait for span in unlisted for trait in traits.get(span, ())) if traits else frozenset()
        twins = taken[label, words_of(name)]
        # The text has two things of this very name. Only traits could say which of them another text means.
        is_twin = bool(twins) and not (len(twins) < _MAX_TWINS and all(conflict([own, other]) for other in twins))
        twins.append(own)
        words = key_of(name, kind) if rivals.isdisjoint(mentions) else words_of(name)
        if is_twin or is_pronoun(name):
            yield Thing(_node_id(label, f"{key} {unlisted[0].start}", words), name, label, unlisted)
        elif identifies(text, best):
            yield Thing(_node_id(label, "", words), name, label, unlisted, own)
        else:
            yield Thing(_node_id(label, key, words_of(name)), name, label, unlisted)


def written_at(text: str, span: Span) -> str:
    return " ".join(span.quote(text).split())


def _node_id(label: Label, scope: str, words: Words) -> str:
    return f"n{digest(label or '', scope, *words)}"


def _group_mentions(record: Record, pairs: Sequence[tuple[Span, Span]]) -> list[list[Span]]:
    """The mentions of each referent. Those to which the record gives none are merged as the pipeline would."""
    mentions = {*map(Span.of, record["entities"]), *(span for pair in pairs for span in pair)}
    ordered = sorted(mentions, key=lambda span: (span.start, span.end, span.label or ""))
    given = {
        (item["start"], item["end"]): item["referent"]
        for item in [*(record.get("references") or ()), *record["entities"]]
        if isinstance(item, dict) and isinstance(item.get("referent"), int)
    }
    groups = defaultdict(list)
    lacking = []
    for span in ordered:
        if span.offsets in given:
            groups["given", given[span.offsets]].append(span)
        else:
            lacking.append(span)
    if lacking:
        # All mentions take part, so that a name added by hand can join a referent that is given.
        numbers = dict(zip(ordered, merge_names(record["text"], ordered, pairs), strict=True))
        joined = {numbers[span]: group for group, spans in groups.items() for span in spans}
        for span in lacking:
            groups[joined.get(numbers[span], ("found", numbers[span]))].append(span)
    return list(groups.values())


def _split_namesakes(text: str, mentions: list[Span], traits: Mapping[Span, Traits]) -> list[list[Span]]:
    """One text may speak of Paris, Texas, and Paris, France. A mention that says neither is a third thing.

    Namesakes are each named in full. A second birth date for a bare "Holt" is more likely a mistake.
    """
    described = [span for span in mentions if span in traits]
    if len(described) < 2:
        return [mentions]
    full = words_of(fullest_name(text, mentions).quote(text))
    marks = tell_apart({traits[span] for span in described if words_of(span.quote(text)) == full})
    parts = defaultdict(list)
    for span in mentions:
        parts[marks.get(traits.get(span, frozenset()))].append(span)
    return [parts[mark] for mark in sorted(parts, key=lambda mark: mark is None)]


def _differ_only_in_form(text: str, one: Span, other: Span) -> bool:
    if one.label != other.label or kind_of_name(one.label) != "organization":
        return False
    first, second = written_at(text, one), written_at(text, other)
    return key_of(first, "organization") == key_of(second, "organization") and words_of(first) != words_of(second)
