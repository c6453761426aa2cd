"""The HTML report: the explorer and its data in one file that loads nothing."""

import json
from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from typing import TextIO

from mrc_ere.graph.explorer import explorer_data, explorer_script, explorer_style
from mrc_ere.graph.explorer.assets import read_static
from mrc_ere.graph.graph import Graph
from mrc_ere.records_mrc_ere import Record

from .drawing import colour_of, draw_graph
from .markup import escape

STYLE = """
.mrc { font: 15px/1.5 system-ui, sans-serif; color: #1c2128; background: #fff; border-radius: 8px; padding: 4px 14px }
.mrc section { border-top: 1px solid #d8dde3; padding: 10px 0 }
.mrc section { content-visibility: auto; contain-intrinsic-size: auto 300px }
.mrc section:first-of-type { border: 0 }
.mrc h2 { font-size: 14px; margin: 4px 0; color: #59636e }
.mrc .text { white-space: pre-wrap; overflow-wrap: anywhere; line-height: 2; color: #1c2128 }
.mrc mark { border-radius: 4px; padding: 2px 4px; color: #1c2128 }
.mrc mark::after { content: attr(data-type); font-size: 10px; margin-left: 4px; text-transform: uppercase }
.mrc .graph { overflow: auto; max-height: 80vh; margin: 8px 0 }
.mrc svg { max-width: none }
.mrc path { fill: none; stroke: #6e7781; stroke-width: 1.3 }
.mrc marker path { fill: #6e7781; stroke: none }
.mrc svg text { font-size: 14px; text-anchor: middle; fill: #1c2128 }
.mrc svg .relation { font-size: 13px; fill: #444c56; stroke: #fff; stroke-width: 4; paint-order: stroke }
.mrc summary, .mrc li, .mrc b, .mrc p { color: #1c2128 }
.mrc summary { cursor: pointer }
.mrc ul { margin: 2px 0 8px 20px; font-size: 14px }
.mrc .score { color: #59636e; font-variant-numeric: tabular-nums }
"""
ARROW = (
    '<svg width="0" height="0" style="position:absolute"><marker id="mrc-arrow" viewBox="0 0 10 10" refX="10" refY="5" '
    'markerWidth="7" markerHeight="7" orient="auto-start-reverse"><path d="M0 0L10 5L0 10z"/></marker></svg>'
)
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src '{hash}'">
<title>Entities and relations</title>
<style>html {{ color-scheme: light dark; --mrc-height: 100dvh }} body {{ margin: 0 }}
.mrc-explorer {{ min-height: 100dvh }}
{style}</style>
<main><noscript>This report needs JavaScript.</noscript></main>
<script id="data" type="application/json">{data}</script>
<script>{script}</script>
</html>
"""


def write_html(records: Iterable[Record], file: TextIO, graph: Graph) -> None:
    # Without "<" no text can close the script element, or open a comment that hides its end.
    data = json.dumps(explorer_data(records, graph), separators=(",", ":")).replace("<", "\\u003c")
    script = explorer_script() + read_static("report.js")
    # The browser runs the script with this hash and no other.
    script_hash = f"sha256-{b64encode(sha256(script.encode()).digest()).decode()}"
    file.write(_PAGE.format(hash=script_hash, style=explorer_style(), data=data, script=script))


def render_record(record: Record, graph: Graph) -> str:
    title = f"<h2>{escape(record['id'])}</h2>" if "id" in record else ""
    text = escape(record["error"]) if record.get("error") and not record["text"] else _highlight(record)
    drawing = draw_graph(graph.add(record), graph.nodes)
    triples = "".join(map(_render_relation, record["relations"])) or '<p class="score">No relations.</p>'
    return f'<section>{title}<div class="text" dir="auto">{text}</div>{drawing}{triples}</section>\n'


def _highlight(record: Record) -> str:
    """Nested entities nest. One that crosses another's end is closed there, since HTML cannot interleave."""
    text, parts, position = record["text"], [], 0
    open_ends: list[int] = []

    def close_until(offset: int) -> None:
        nonlocal position
        while open_ends and open_ends[-1] <= offset:
            parts.append(escape(text[position : open_ends[-1]]) + "</mark>")
            position = open_ends.pop()
        parts.append(escape(text[position:offset]))
        position = offset

    for entity in sorted(record["entities"], key=lambda entity: (entity["start"], -entity["end"])):
        close_until(entity["start"])
        parts.append(
            f'<mark style="background:{colour_of(entity["label"])}" data-type="{escape(entity["label"] or "")}">'
        )
        open_ends.append(min([entity["end"], *open_ends[-1:]]))
    close_until(len(text))
    return "".join(parts)


def _render_relation(relation: Record) -> str:
    def scored(item: Record) -> str:
        return f' <span class="score">{item["score"]:.2f}</span>' if "score" in item else ""

    head, tail = escape(relation["head"]["text"]), escape(relation["tail"]["text"])
    triple = f"{head} <b>{escape(relation['label'])}</b> {tail}{scored(relation)}"
    votes = "".join(
        f"<li>{escape(vote['question'])} → {escape(vote['answer'])}{scored(vote)}</li>"
        for vote in relation.get("questions", [])
    )
    return f"<details><summary>{triple}</summary><ul>{votes}</ul></details>" if votes else f"<div>{triple}</div>"
