"""The results of one Label Studio annotation: spans, arrows between them, and choices."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from mrc_ere.data_scripts.groups import connected_groups
from mrc_ere.records_mrc_ere import InputError, Span

from . import label_studio_names as names
from .attributes import casts_doubt, denies, known_status
from .draft import Details, Draft, fullest_name, linked
from .offsets import Stated, recount
from .omissions import Omissions

# A choice is set on a span's id, or on this.
_WHOLE_TEXT = None
_UNCLEAR_STATUS = "statuses that disagree, or fit no single relation"


class _Arrow(NamedTuple):
    """One label of an arrow, from one span's id to another's."""

    head: str
    label: str | None
    tail: str
    status: str | None
    is_denied: bool


class Results:
    """Sorts an annotation's results by kind. `add_to` then puts them into a record."""

    def __init__(self, results: list[Mapping[str, Any]], omissions: Omissions) -> None:
        self._omissions = omissions
        self.regions: list[Mapping[str, Any]] = []
        self._arrows: list[_Arrow] = []
        self._same: list[tuple[str, str]] = []
        # The ends that each qualifier points to, by its id and the relation's label.
        self._qualified: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._doubted: set[str | None] = set()
        self._chosen_statuses: list[tuple[str | None, str]] = []
        self._is_linked = False
        self._spans: dict[str, Span] = {}
        self._references: set[str] = set()
        self._qualifier_names: dict[str, str] = {}

        labelled = {item.get("id") for item in results if item["type"] == "labels" and item["value"].get("labels")}
        for item in results:
            kind, value = item["type"], item.get("value") or {}
            if kind == "relation":
                self._take_arrow(item)
            elif "startOffset" in value:
                raise InputError(
                    "the spans lie in HTML or in paragraphs. Only a project with a <Text> tag can be read."
                )
            # A taxonomy labels a span, unless it is a choice about one that has a label already.
            elif kind == "labels" or (
                kind == "taxonomy" and value.get("start") is not None and item.get("id") not in labelled
            ):
                self.regions.append(item)
            elif not self._take_choices(item, value):
                omissions[f"Label Studio results of the type {kind}"] += 1

    def _take_arrow(self, item: Mapping[str, Any]) -> None:
        ends = item["from_id"], item["to_id"]
        pairs = {"right": [ends], "left": [ends[::-1]], "bi": [ends, ends[::-1]]}[item.get("direction") or "right"]
        labels = item.get("labels") or []
        # An arrow cannot have choices, so people add a second label to it, such as "Negated" or "former".
        remarks = [label for label in labels if denies("", label) or known_status(label)]
        if len(remarks) == len(labels):
            remarks = []
        statuses = {status for label in remarks if (status := known_status(label))}
        self._omissions[_UNCLEAR_STATUS] += len(statuses) > 1
        shared_status = min(statuses) if len(statuses) == 1 else None
        is_denied = any(denies("", label) for label in remarks)
        for label in [label for label in labels if label not in remarks] or [None]:
            if label == names.SAME_AS:
                self._same.append(ends)
            elif label and (qualifies := names.QUALIFIES.fullmatch(label)):
                for one, other in ends, ends[::-1]:
                    self._qualified[one, qualifies["relation"]].add(other)
            else:
                parts = names.WITH_STATUS.fullmatch(label or "")
                relation, status = parts.groups() if parts else (label, shared_status)
                self._arrows += [_Arrow(head, relation, tail, status, is_denied) for head, tail in pairs]

    def _take_choices(self, item: Mapping[str, Any], value: Mapping[str, Any]) -> bool:
        """Whether the result is a choice that says something about the facts."""
        name, choices = item.get("from_name") or "", value.get("choices") or _leaves(value)
        owner = _WHOLE_TEXT if value.get("start") is None else item.get("id")
        is_doubt = denies if owner is _WHOLE_TEXT else casts_doubt
        if names.LINKED_CHOICE in choices:
            self._is_linked = True
        elif any(is_doubt(name, choice) for choice in choices):
            self._doubted.add(owner)
        elif statuses := [status for choice in choices if (status := known_status(choice))]:
            self._chosen_statuses += [(owner, status) for status in statuses]
        else:
            return False
        return True

    def add_to(self, draft: Draft) -> None:
        self._add_spans(draft)
        name_of = self._add_coreference(draft)
        qualifiers, statuses = self._find_qualifiers(), self._find_statuses()
        for arrow in self._arrows:
            sides = arrow.head, arrow.tail
            head, tail = (name_of.get(side) or linked(self._spans, side) for side in sides)
            if arrow.is_denied or self._doubted & {*sides, _WHOLE_TEXT}:
                self._omissions["relations marked as negated or speculated"] += 1
                continue
            references = (self._spans[side] if side in name_of else None for side in sides)
            details = Details(arrow.status or statuses.get(arrow), tuple(qualifiers[arrow].items()), *references)
            draft.relate(head, arrow.label, tail, details)
        if _WHOLE_TEXT in self._doubted and len(self._arrows) > 1:
            # The choice does not say which of them is negated, so none may be taught as false.
            draft.fields["unannotated"] = sorted({arrow.label for arrow in self._arrows if arrow.label})

    def _add_spans(self, draft: Draft) -> None:
        values = [region["value"] for region in self.regions]
        found = recount(draft.text, [Stated(value["start"], value["end"], value.get("text")) for value in values])
        for region, value, offsets in zip(self.regions, values, found, strict=True):
            key = region.get("id", "")
            for label in value.get("labels") or _leaves(value) or [names.UNTYPED]:
                reference, qualifier = names.REFERENCE.fullmatch(label), names.QUALIFIER.fullmatch(label)
                type = parts["type"] if (parts := reference or qualifier) else label
                span = Span(*offsets, None if type == names.UNTYPED else type)
                if reference:
                    self._references.add(key)
                    draft.add_reference(span)
                elif qualifier:
                    self._qualifier_names[key] = qualifier["name"]
                else:
                    draft.add(span)
                # Each control that is set on a span gives a result with its id, and an unused one gives no label.
                if key not in self._spans or self._spans[key].label is None:
                    self._spans[key] = span

    def _add_coreference(self, draft: Draft) -> dict[str, Span]:
        """Returns the name that each reference stands for: the one that it is linked to, or its group's fullest."""
        name_of: dict[str, Span] = {}
        if not (self._same or self._is_linked):
            return name_of
        for pair in self._same:
            for one, other in pair, pair[::-1]:
                span = linked(self._spans, other)
                if one in self._references and other not in self._references:
                    name_of.setdefault(one, span)
        # Two regions on the same words are one entity, but a reference such as "they" may stand for several.
        first_with: dict[Span, str] = {}
        copies = [
            (key, first_with.setdefault(span, key)) for key, span in self._spans.items() if key not in self._references
        ]
        draft.corefer([])
        for group in connected_groups(self._spans, self._same + copies):
            draft.corefer(self._spans[key] for key in group)
            if named := [self._spans[key] for key in group if key not in self._references]:
                name = fullest_name(named)
                name_of |= {key: name for key in group if key in self._references and key not in name_of}
        return name_of

    def _find_qualifiers(self) -> dict[_Arrow, dict[str, Span]]:
        """A qualifier belongs to the relations that have the label on its arrows, and every end that they point to."""
        found: dict[_Arrow, dict[str, Span]] = defaultdict(dict)
        arrows_at, used = self._arrows_by_end(), set()
        for (key, label), ends in self._qualified.items():
            if (name := self._qualifier_names.get(key)) is None:
                self._omissions["arrows that should start at a qualifier"] += not ends & self._qualifier_names.keys()
                continue
            for arrow in min((arrows_at[end] for end in ends), key=len):
                if arrow.label == label and ends <= {arrow.head, arrow.tail} and name not in found[arrow]:
                    found[arrow][name] = self._spans[key]
                    used.add(key)
        self._omissions["qualifiers that point to no relation, or repeat a name"] += len(
            self._qualifier_names.keys() - used
        )
        return found

    def _find_statuses(self) -> dict[_Arrow, str]:
        """A choice gives a status only if its span or text has one relation, and no other choice disagrees."""
        arrows_at = self._arrows_by_end()
        chosen: dict[_Arrow, set[str]] = defaultdict(set)
        for owner, status in self._chosen_statuses:
            arrows = self._arrows if owner is _WHOLE_TEXT else arrows_at[owner]
            if len(arrows) == 1:
                chosen[arrows[0]].add(status)
            else:
                self._omissions[_UNCLEAR_STATUS] += 1
        self._omissions[_UNCLEAR_STATUS] += sum(len(statuses) > 1 for statuses in chosen.values())
        return {arrow: min(statuses) for arrow, statuses in chosen.items() if len(statuses) == 1}

    def _arrows_by_end(self) -> dict[str, list[_Arrow]]:
        arrows_at = defaultdict(list)
        for arrow in self._arrows:
            for end in {arrow.head, arrow.tail}:
                arrows_at[end].append(arrow)
        return arrows_at


def _leaves(value: Mapping[str, Any]) -> list[str]:
    """A taxonomy gives the path to each chosen label."""
    return [path[-1] for path in value.get("taxonomy") or []]
