"""The Gradio page: paste a text, see its graph, and download it."""

import io
from base64 import b64encode
from typing import Any

import gradio as gr
import yaml

from mrc_ere.card_mrc_ere import EXAMPLES
from mrc_ere.graph.formats.markup import escape
from mrc_ere.graph.formats.page import ARROW, STYLE, render_record
from mrc_ere.graph.graph import Graph
from mrc_ere.records_mrc_ere import InputError, Record, located
from mrc_ere.schema_mrc_ere import parse_yaml
from mrc_ere.training.scoring import cut_at

from .api import Service
from .formats import find_writer

# The page extracts once at this threshold, so that moving the slider needs no model.
_LOWEST_THRESHOLD = 0.05
_DOWNLOADS = ("jsonl", "csv", "html", "graphml", "ttl")

# System fonts, since Gradio's own come from another site.
LOOK: dict[str, Any] = {
    "theme": gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]),
    "css": STYLE + ".mrc a { margin-right: 10px; color: #0b5cad }",
    "footer_links": [],
}


def create_page(service: Service, schema: dict[str, Any], threshold: float) -> gr.Blocks:
    """The page, starting with this schema and threshold."""
    written = yaml.safe_dump(schema, allow_unicode=True, sort_keys=False, default_flow_style=None)

    def extract(text: str, schema_text: str, threshold: float) -> tuple[Record | None, str]:
        try:
            with located("schema"):
                wanted = None if schema_text == written else parse_yaml(schema_text)
            record = service.answer({"text": text, "schema": wanted, "threshold": _LOWEST_THRESHOLD, "explain": True})
        except InputError as error:
            return None, f'<div class="mrc"><p role="alert">{escape(error)}</p></div>'
        assert isinstance(record, dict)
        return record, _show(record, threshold)

    with gr.Blocks(title="mrc-ere", analytics_enabled=False) as page:
        gr.Markdown("# mrc-ere\nPaste a text to get its entities and relations. Open a triple to see its questions.")
        found = gr.State()
        with gr.Row():
            with gr.Column(scale=2):
                text = gr.Textbox(" ".join(EXAMPLES), label="Text", lines=7, max_lines=18, elem_id="text")
                button = gr.Button("Extract", variant="primary", elem_id="extract")
                slider = gr.Slider(
                    _LOWEST_THRESHOLD,
                    1,
                    max(threshold, _LOWEST_THRESHOLD),
                    step=0.01,
                    label="Threshold",
                    elem_id="threshold",
                )
                # Not in an accordion: Gradio can lose an edit to a field that has just been unfolded.
                schema_text = gr.Textbox(
                    written, label="Schema", info="The labels to extract.", lines=4, elem_id="schema"
                )
            with gr.Column(scale=3):
                result = gr.HTML(elem_id="result")
        button.click(extract, [text, schema_text, slider], [found, result], api_visibility="private")
        slider.change(_show, [found, slider], result, show_progress="hidden", api_visibility="private")
    return page


def _show(record: Record | None, threshold: float) -> str:
    if record is None:
        return ""
    record = cut_at(record, threshold)
    # The downloads live in the page, so that no user's text is left in a file on the server.
    links = []
    for format in _DOWNLOADS:
        find_writer(format)([record], content := io.StringIO(), Graph())
        data = b64encode(content.getvalue().encode("utf-8", "backslashreplace")).decode()
        links.append(
            f'<a download="relations.{format}" href="data:application/octet-stream;base64,{data}">{format}</a>'
        )
    return f'<div class="mrc">{ARROW}{render_record(record, Graph())}<p>Download: {"".join(links)}</p></div>'
