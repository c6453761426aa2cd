"""Facts and their sources, in words."""

from collections.abc import Iterable, Sequence

from .elements import Edge, Fact, with_status

_CITED_DOCUMENTS = 3


def qualifiers_in_words(qualifiers: Iterable[tuple[str, str]]) -> str:
    return ", ".join(f"{name}: {text}" for name, text in qualifiers)


def qualifiers_of(fact: Fact) -> list[tuple[str, str]]:
    return [(name, " / ".join(texts)) for name, texts in fact.qualifiers.items()]


def citation(edge: Edge) -> str:
    """Such as "report.pdf, Annual report, page 3, 2024-03-01, https://example.org/report"."""
    parts = edge.document, edge.title, edge.page and f"page {edge.page}", edge.date, edge.url
    return " ".join(", ".join(dict.fromkeys(part for part in parts if part)).split())


def one_for_each_document(fact: Fact) -> list[Edge]:
    """Each document's best statement of a fact."""
    best: dict[str, Edge] = {}
    for edge in fact.statements:
        best.setdefault(edge.document_key, edge)
    return list(best.values())


def describe(facts: Sequence[Fact], limit: int | None = None) -> str:
    """A line for each fact, and under it sentences that state it. What is left out is counted."""
    lines = []
    for fact in facts[:limit]:
        details = f" ({qualifiers_in_words(qualifiers_of(fact))})" if fact.qualifiers else ""
        lines.append(f"- {fact.head.title} | {with_status(fact)} | {fact.tail.title}{details}")
        for edge in one_for_each_document(fact)[:_CITED_DOCUMENTS]:
            lines.append(f'  "{" ".join(edge.sentence.split())}" [{citation(edge)}]')
        if fact.documents > _CITED_DOCUMENTS:
            lines.append(f"  Documents that also state it: {fact.documents - _CITED_DOCUMENTS:,}")
    if limit is not None and len(facts) > limit:
        lines.append(f"Facts left out: {len(facts) - limit:,}")
    return "".join(f"{line}\n" for line in lines)
