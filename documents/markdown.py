"""Reads Markdown as it would be shown: without its marks, and without the addresses of its links."""

import re
from typing import Any

import yaml
from markdown_it import MarkdownIt

from mrc_ere.records_mrc_ere import InputError, Record
from mrc_ere.storage.streams import decode_bytes

from .document import make_document
from .html_blocks import blocks_of, parse_html, remove_unseen

_MAX_DEPTH = 100
_FOOTNOTE_MARK = re.compile(r"\[\^[\w-]{1,40}\]:?")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.{0,20000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)


def read_markdown(content: bytes, encoding: str) -> Record:
    fields, source = _split_front_matter(re.sub(r"\r\n?", "\n", decode_bytes(content, encoding)))
    # This preset has GitHub's tables and struck-out text.
    parser = MarkdownIt("js-default", {"html": True, "maxNesting": _MAX_DEPTH})
    tokens = parser.parse(_FOOTNOTE_MARK.sub("", source))
    # The parser leaves out what lies deeper.
    if any(token.level >= _MAX_DEPTH - 1 for token in tokens):
        raise InputError(f"lists or quotations are nested too deeply; the limit is {_MAX_DEPTH} levels")
    root = parse_html(parser.renderer.render(tokens, parser.options, {}))
    remove_unseen(root)
    title = fields.get("title") or root.xpath("string(//h1)")
    return make_document(blocks_of(root), title, fields.get("date"), fields.get("url") or fields.get("source"))


def _split_front_matter(source: str) -> tuple[dict[str, Any], str]:
    """The fields between two rules at the top, and the rest. Anything else between such rules is text."""
    if match := _FRONT_MATTER.match(source):
        try:
            fields = yaml.load(match[1], yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError):
            fields = None
        if isinstance(fields, dict) and not any(" " in name for name in fields):
            return {name.lower(): value for name, value in fields.items() if isinstance(value, str)}, source[
                match.end() :
            ]
    return {}, source
