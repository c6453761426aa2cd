"""How a record's further fields are written as Label Studio labels, which a person can see and correct.

Label Studio has only labelled spans, and labelled arrows between two spans. So the rest is said in the labels.
"""

import re

# Label Studio has no span without a label.
UNTYPED = "(no type)"
# An arrow between two mentions of one thing.
SAME_AS = "(same as)"
# A choice about the whole text. It tells a text in which nothing corefers from one that was not annotated for that.
LINKED_CHOICE = "All mentions of one thing are linked"

REFERENCE = re.compile(r"\(reference\) (?P<type>.+)", re.DOTALL)
QUALIFIER = re.compile(r"\(qualifier: (?P<name>.+?)\) (?P<type>.+)", re.DOTALL)
QUALIFIES = re.compile(r"\(qualifies\) (?P<relation>.+)", re.DOTALL)
WITH_STATUS = re.compile(r"(?P<relation>.+) \(status: (?P<status>.+)\)", re.DOTALL)


def entity_label(type: str | None) -> str:
    return type or UNTYPED


def reference_label(type: str | None) -> str:
    return f"(reference) {entity_label(type)}"


def qualifier_label(name: str, type: str | None) -> str:
    return f"(qualifier: {name}) {entity_label(type)}"


def qualifies_label(relation: str) -> str:
    """For the arrows from a qualifier to the ends of its relation."""
    return f"(qualifies) {relation}"


def relation_label(relation: str, status: str | None) -> str:
    return f"{relation} (status: {status})" if status else relation
