"""Turns HTML into blocks of text. Word files, Markdown and mail pass through here too."""

import re
from collections.abc import Iterable

from lxml import etree, html

from mrc_ere.records_mrc_ere import InputError

from .document import CELL_BREAK, tidy

_BLOCK_TAGS = frozenset(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol p pre section summary table tbody tfoot "
    "thead ul".split()
)
# Nobody reads these as part of the page. What is struck out is no longer claimed.
_UNSEEN_TAGS = frozenset(
    "audio canvas datalist del head iframe ix:header object rp rt s script select strike style svg template textarea "
    "title video".split()
)
_HIDING_STYLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_BLOCK_STYLE = re.compile(r"display\s*:\s*block", re.IGNORECASE)
_NOTE_MARK = re.compile(r"\[[\w ]{1,30}\]|[↑↩¶]\ufe0e?")
_BLANK_LINE = re.compile(r"\n\s*\n")


def parse_html(markup: str) -> html.HtmlElement:
    # A browser also shows what follows these tags, where mail programs put a disclaimer or the quoted message.
    markup = re.sub(r"</(?:body|html)\s*>", "", markup, flags=re.IGNORECASE)
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(markup.encode(errors="replace"), parser) if markup.strip() else None
    if fatal := parser.error_log.filter_from_fatals():
        cause = "it is nested too deeply" if "depth" in fatal[0].message else fatal[0].message.strip()
        raise InputError(f"line {fatal[0].line}: the markup cannot be read to its end: {cause}")
    return parser.makeelement("html") if root is None else root


def remove_unseen(root: html.HtmlElement) -> None:
    """Take out code, hidden elements and the marks of footnotes, which would cling to the name before them."""
    remove(element for element in root.iterdescendants() if _is_unseen(element))


def remove(elements: Iterable[html.HtmlElement]) -> None:
    """Take elements out of their tree, and keep the text that follows each."""
    for element in list(elements):
        element.clear(keep_tail=True)
        element.tag = "div" if element.tag in _BLOCK_TAGS else "span"


def _is_unseen(element: html.HtmlElement) -> bool:
    if element.tag in _UNSEEN_TAGS:
        return True
    if element.tag == "sup":
        is_link = element.find(".//a") is not None or (element.getparent().tag == "a" and not element.getparent().text)
        return is_link or bool(_NOTE_MARK.fullmatch(element.text_content().strip()))
    if element.tag == "a" and element.get("href", "").startswith("#") and _NOTE_MARK.fullmatch(element.text_content()):
        return True
    # Some pages hide their whole body until a script has run.
    return element.tag != "body" and bool(_HIDING_STYLE.search(element.get("style", "")))


def blocks_of(root: html.HtmlElement) -> list[str]:
    """The text of each heading, paragraph, list item and table row, in order."""
    collector = _Collector()
    for event, element in etree.iterwalk(root, events=("start", "end")):
        if event == "start":
            collector.enter(element)
            collector.add(element.text)
        else:
            collector.leave(element)
            collector.add(None if element is root else element.tail)
    collector.end_block()
    return collector.blocks


def read_markup(markup: str) -> list[str]:
    root = parse_html(markup)
    remove_unseen(root)
    return blocks_of(root)


class _Collector:
    def __init__(self) -> None:
        self.blocks: list[str] = []
        self.pieces: list[str] = []
        # For each open table row: where its blocks start, and then where each of its cells does.
        self.rows: list[list[int]] = []
        self.open_pres = 0

    def add(self, text: str | None) -> None:
        if text:
            self.pieces.append(text if self.open_pres else text.replace("\n", " "))

    def enter(self, element: html.HtmlElement) -> None:
        if element.tag == "br":
            self.pieces.append("\n")
        elif _is_block(element):
            self.end_block()
            self.open_pres += element.tag == "pre"
            if element.tag == "tr":
                self.rows.append([len(self.blocks)])
            elif element.tag in ("td", "th") and self.rows:
                self.rows[-1].append(len(self.blocks))
        elif element.tag == "sup" and (element.text or "").strip().isdigit():
            self.pieces.append(" ")

    def leave(self, element: html.HtmlElement) -> None:
        if _is_block(element):
            self.end_block()
            self.open_pres -= element.tag == "pre"
            if element.tag == "tr":
                self._end_row(self.rows.pop())

    def end_block(self) -> None:
        for part in _BLANK_LINE.split("".join(self.pieces)):
            if block := "\n".join(filter(None, map(tidy, part.split("\n")))):
                self.blocks.append(block)
        self.pieces.clear()

    def _end_row(self, starts: list[int]) -> None:
        """Join the row's cells, unless one holds several blocks: then the table only lays out the page."""
        ends = [*starts[1:], len(self.blocks)]
        cells = self.blocks[starts[0] :]
        if len(cells) > 1 and all(end - start <= 1 for start, end in zip(starts, ends, strict=True)):
            self.blocks[starts[0] :] = [CELL_BREAK.join(cell.replace("\n", " ") for cell in cells)]


def _is_block(element: html.HtmlElement) -> bool:
    return (
        element.tag in _BLOCK_TAGS
        or element.tag in ("tr", "td", "th")
        or bool(_BLOCK_STYLE.search(element.get("style", "")))
    )
