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
