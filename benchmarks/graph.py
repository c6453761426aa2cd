"""How well the graph merges names, and how its time grows.

python benchmarks/graph.py names dev_revised.json.gz
python benchmarks/graph.py size
"""

import argparse
import random
import resource
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import accumulate, chain, combinations
from typing import Any

from mrc_ere import Graph, InputError
from mrc_ere.records_mrc_ere import Record, Span
from mrc_ere.storage.files import read_json_rows

SIZES = (100_000, 1_000_000)
STATEMENTS_PER_DOCUMENT = 10


def read_docred(document: dict[str, Any]) -> tuple[Record, list[int]]:
    """A record with the mentions of people and organizations, and for each the number of its entity.

    Each mention is related to itself, which tells the graph nothing and makes it show the mention's node.
    """
    tokens = list(chain(*document["sents"]))
    text, starts = " ".join(tokens), [0, *accumulate(len(token) + 1 for token in tokens)]
    first_tokens = [0, *accumulate(map(len, document["sents"]))]
    numbers = {}
    for number, mentions in enumerate(document["vertexSet"]):
        for mention in mentions:
            start, end = (starts[first_tokens[mention["sent_id"]] + position] for position in mention["pos"])
            if mention["type"] in ("PER", "ORG"):
                numbers[Span(start, end - 1, mention["type"])] = number
    spans = sorted(numbers)
    entities = [span.to_dict(text) for span in spans]
    relations = [{"head": entity, "label": "is", "tail": entity} for entity in entities]
    return {"text": text, "entities": entities, "relations": relations}, [numbers[span] for span in spans]


def name_pairs(record: Record, groups: list[Any]) -> set[tuple[str, str]]:
    """The pairs of different names that are in one group."""
    names = sorted({(entity["text"], group) for entity, group in zip(record["entities"], groups, strict=True)})
    return {(one, other) for (one, group), (other, same) in combinations(names, 2) if group == same and one != other}


def measure_names(options: argparse.Namespace) -> None:
    counts: Counter[str] = Counter()
    for _, document in read_json_rows(options.file):
        record, numbers = read_docred(document)
        true, found = name_pairs(record, numbers), name_pairs(record, [edge.source for edge in Graph().add(record)])
        counts.update(true=len(true), found=len(found), right=len(true & found))
        if options.errors:
            for kind, pairs in ("wrong", found - true), ("missed", true - found):
                print("".join(f"{kind}: {one} | {other}\n" for one, other in sorted(pairs)), end="")
    precision, recall = (100 * counts["right"] / counts[total] for total in ("found", "true"))
    print(f"{counts['true']:,} pairs of different names: precision {precision:.1f}, recall {recall:.1f}")


def invent_records(statements: int) -> Iterator[Record]:
    """News in which a few firms are in many documents, and most people in few."""
    draw = random.Random(0)

    def name(among: int, skew: int) -> str:
        number = int(among * draw.random() ** skew)
        return "".join("ka lo mi nu pe ra si to ve zu".split()[int(digit)] for digit in f"{number:03}").title()

    for number in range(statements // STATEMENTS_PER_DOCUMENT):
        text, entities, relations = "", [], []
        for _ in range(STATEMENTS_PER_DOCUMENT // 2):
            person, firm = f"Mira {name(statements // 5, 2)}", name(statements // 20, 3) + draw.choice(["", " Inc."])
            spans = []
            for words, label, after in (
                (person, "person", " works for "),
                (firm, "organization", " in "),
                (name(1000, 2), "location", ". "),
            ):
                spans.append({"text": words, "label": label, "start": len(text), "end": len(text) + len(words)})
                text += words + after
            entities += spans
            for head, label, tail in (0, "works for", 1), (1, "based in", 2):
                relations.append({"head": spans[head], "label": label, "tail": spans[tail], "score": draw.random()})
        yield {"id": number, "text": text, "entities": entities, "relations": relations}


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    with suppress(InputError):
        work()
    return time.process_time() - started


def measure_size(options: argparse.Namespace) -> None:
    for size in options.statements:
        inventing = cpu_seconds(lambda: sum(1 for _ in invent_records(size)))  # noqa: B023
        started = time.process_time()
        graph = Graph(invent_records(size))
        seconds = time.process_time() - started - inventing
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{len(graph.edges):,} statements, {len(graph.nodes):,} nodes: {seconds:.1f} s of CPU, {memory:.1f} GB")
        measure_queries(graph)


def measure_queries(graph: Graph) -> None:
    people = [node.name for node in graph.nodes.values() if node.type == "person"]
    queries: dict[str, Callable[[], object]] = {
        "facts about a person": lambda: graph.facts(about=people[-1]),
        "who works for the most mentioned firm": lambda: graph.facts(relation="works for", tail="kakaka inc"),
        "context of that firm": lambda: graph.context("Kakaka"),
        "path between two people": lambda: graph.path(people[-1], people[-2]),
        "suggestions for an unknown name": lambda: graph.find("Mira Kalomy"),
        "every fact of one relation": lambda: graph.facts(relation="works for"),
    }
    for name, query in queries.items():
        print(f"  {name}: {cpu_seconds(query):.3f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    names = commands.add_parser("names", help="precision and recall of merged names, on a file in DocRED's format")
    names.add_argument("file")
    names.add_argument("--errors", action="store_true", help="list the wrong and the missed pairs")
    names.set_defaults(measure=measure_names)
    size = commands.add_parser("size", help="time to merge invented statements, and to ask about them")
    size.add_argument("statements", type=int, nargs="*", default=SIZES)
    size.set_defaults(measure=measure_size)
    options = parser.parse_args()
    options.measure(options)


if __name__ == "__main__":
    main()
