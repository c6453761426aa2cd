"""Draws a graph as SVG, in time linear in its size and without scripts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from zlib import crc32

from mrc_ere.graph.graph import Edge, Node
from mrc_ere.labels_mrc_ere import kind_of

from .markup import escape

_ROW, _BOX_HEIGHT, _LETTER, _LONGEST_NAME = 46, 28, 8, 34
_HUES = {"person": 28, "organization": 212, "location": 140, "other": 280, "date": 52}


@lru_cache(maxsize=4096)
def colour_of(label: str | None) -> str:
    if not label:
        return "hsl(0 0% 88%)"
    return f"hsl({_HUES.get(kind_of(label), crc32(label.encode(errors='replace')) % 360)} 80% 86%)"


def draw_graph(edges: Iterable[Edge], nodes: Mapping[str, Node]) -> str:
    """Each connected part grows to the right from its busiest node. Statements of one pair share an arrow."""
    arrows: dict[tuple[str, str], dict[str, Edge]] = defaultdict(dict)
    for edge in edges:
        arrows[edge.source, edge.target].setdefault(edge.relation, edge)
    if not arrows:
        return ""
    places = _place(arrows)
    names = {key: _shorten(nodes[key].name) for key in places}
    widths = {key: _width(name) + 20 for key, name in names.items()}
    captions = {pair: _shorten(", ".join(labels)) for pair, labels in arrows.items()}
    gap = max(map(_width, captions.values())) + 60
    column_widths: dict[int, int] = defaultdict(int)
    for key, (column, _) in places.items():
        column_widths[column] = max(column_widths[column], widths[key])
    lefts = [2]
    for column in range(len(column_widths)):
        lefts.append(lefts[-1] + column_widths[column] + gap)
    corner = {key: (lefts[column], row * _ROW + _ROW // 2) for key, (column, row) in places.items()}

    lines, texts, width = [], [], lefts[-1] - gap + 2
    for (head, tail), labels in arrows.items():
        first, second = sorted((head, tail), key=corner.__getitem__)
        (x1, y1), (x2, y2) = corner[first], corner[second]
        # Opposite arrows run side by side.
        shift = 0 if (tail, head) not in arrows or head == tail else -7 if head == first else 7
        start, y1, y2 = x1 + widths[first], y1 + shift, y2 + shift
        if x1 == x2:
            end, bend = x2 + widths[second], x1 + column_widths[places[first][0]] + gap // 2
            y1, y2 = (y1 - 8, y2 + 8) if head == tail else (y1, y2)
            path, x, y = f"M{start} {y1}C{bend} {y1} {bend} {y2} {end} {y2}", bend, (y1 + y2) // 2
            width = max(width, bend + gap // 2)
        else:
            # The arrowhead sits on the straight part, since the curves of one node all meet.
            bend, x, y = x2 - gap + 24, x2 - gap // 2 + 16, y2 - 6
            curve, straight = f"M{start} {y1}C{bend} {y1} {bend - 16} {y2} {bend + 12} {y2}", f"M{bend + 12} {y2}H{x2}"
            path = curve + straight if head == first else straight + curve
            y += 19 if shift > 0 else 0
        lines.append(f'<path d="{path}" marker-{"end" if head == first else "start"}="url(#mrc-arrow)"/>')
        source = next(iter(labels.values()))
        tip = escape(f"{source.document}: {source.sentence}")
        texts.append(
            f'<text class="relation" x="{x}" y="{y}">{escape(captions[head, tail])}<title>{tip}</title></text>'
        )
    for key, (x, y) in corner.items():
        node = nodes[key]
        texts.append(
            f"<g><title>{escape(f'{node.name} ({node.type})' if node.type else node.name)}</title>"
            f'<rect x="{x}" y="{y - _BOX_HEIGHT // 2}" width="{widths[key]}" height="{_BOX_HEIGHT}" rx="6" '
            f'fill="{colour_of(node.type)}"/>'
            f'<text x="{x + widths[key] // 2}" y="{y + 5}">{escape(names[key])}</text></g>'
        )
    height = (max(row for _, row in places.values()) + 1) * _ROW
    return f'<div class="graph"><svg role="img" width="{width}" height="{height}">{"".join(lines + texts)}</svg></div>'


def _place(arrows: Iterable[tuple[str, str]]) -> dict[str, tuple[int, int]]:
    """Each node's column and row in a breadth-first tree, where every leaf has a row of its own."""
    neighbours: dict[str, list[str]] = defaultdict(list)
    for head, tail in arrows:
        neighbours[head].append(tail)
        neighbours[tail].append(head)
    places: dict[str, tuple[int, int]] = {}
    row = 0
    for root in sorted(neighbours, key=lambda key: -len(neighbours[key])):
        if root in places:
            continue
        children: dict[str, list[str]] = {root: []}
        queue = [root]
        for parent in queue:
            for child in neighbours[parent]:
                if child not in children:
                    children[child] = []
                    children[parent].append(child)
                    queue.append(child)
        stack = [(root, 0)]
        while stack:
            key, column = stack.pop()
            places[key] = column, row
            row += not children[key]
            stack += [(child, column + 1) for child in reversed(children[key])]
    return places


def _shorten(text: str) -> str:
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"


def _width(text: str) -> int:
    return _LETTER * (len(text) if text.isascii() else sum(2 if character >= "\u2e80" else 1 for character in text))
