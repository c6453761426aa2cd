"""Reads a PDF that has text in it, and notes the offset at which each page starts."""

import re
import threading
from contextlib import closing
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from mrc_ere.records_mrc_ere import MAX_TEXT_LENGTH, InputError, Record

from .document import BLOCK_BREAK, make_document
from .hyphens import LineJoiner
from .pdf_lines import BULLETS, Line, PageReader
from .pdf_margins import without_margins
from .pdf_paragraphs import Block, find_paragraphs, usual_size

MAX_PAGES = 10_000

# A scan may carry a stamp, such as a case number, as real text.
_MAX_STAMP_LENGTH = 100
_MIN_SCANNED_AREA = 0.5
_UNMAPPED = re.compile("[\ue000-\uf8ff\ufffd]")
_BULLET = re.compile(rf"^[{BULLETS}] ?(?=.)")
# PDFium crashes if two threads use it at once, even on different files.
_PDFIUM_LOCK = threading.Lock()


def read_pdf(content: bytes, encoding: str) -> Record:
    with _PDFIUM_LOCK:
        try:
            with closing(pypdfium2.PdfDocument(content)) as pdf:
                pages, unread = _read_pages(pdf)
                title, date = (_info(pdf, name) for name in ("Title", "CreationDate"))
        except pypdfium2.PdfiumError as error:
            if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
                raise InputError("the PDF has a password. Save a copy without one.") from None
            raise InputError("the file is damaged, or is no PDF") from None
    if not any(lines for number, lines in enumerate(pages, 1) if number not in unread):
        raise InputError(
            "the PDF has no text that can be read: it is scanned or blank, or its fonts do not say which letters "
            "they draw. Run text recognition (OCR) on it."
        )
    blocks, page_starts = _write(find_paragraphs(without_margins(pages, usual_size(pages))) or find_paragraphs(pages))
    record = make_document(blocks, None if title.lower() == "untitled" else title, date)
    record["pages"] = page_starts + [len(record["text"])] * (len(pages) - len(page_starts))
    return {**record, "unread_pages": unread} if unread else record


def _info(pdf: Any, name: str) -> str:
    try:
        return pdf.get_metadata_value(name)
    except UnicodeError:
        return ""


def _read_pages(pdf: Any) -> tuple[list[list[Line]], list[int]]:
    """The lines of each page, and the numbers of the pages that show text which cannot be read."""
    if len(pdf) > MAX_PAGES:
        raise InputError(f"the PDF has {len(pdf):,} pages; the limit is {MAX_PAGES:,}. Split it.")
    pages, unread, length = [], [], 0
    for number in range(1, len(pdf) + 1):
        with closing(pdf[number - 1]) as page:
            reader = PageReader(page)
            length += reader.text_page.count_chars()
            if length > MAX_TEXT_LENGTH:
                raise InputError(f"the text is longer than the limit of {MAX_TEXT_LENGTH:,} characters. Split it.")
            lines = reader.lines()
            text = "".join(line.text for line in lines)
            is_garbled = len(_UNMAPPED.findall(text)) > len(text) / 2
            if is_garbled or (len(text) <= _MAX_STAMP_LENGTH and _is_picture(page)):
                unread.append(number)
            pages.append([] if is_garbled else lines)
    return pages, unread


def _is_picture(page: Any) -> bool:
    boxes = [image.get_bounds() for image in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE])]
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return area > _MIN_SCANNED_AREA * page.get_width() * page.get_height()


def _write(paragraphs: list[list[Block]]) -> tuple[list[str], list[int]]:
    """The text of each paragraph, and where each page starts in the whole, up to the last that has text."""
    joiner = LineJoiner([line.text for parts in paragraphs for block in parts for line in block.lines])
    texts, page_starts, offset = [], list[int](), 0
    for parts in paragraphs:
        pages = [block.page for block in parts for _ in block.lines]
        lines = [line.text for block in parts for line in block.lines]
        lines[0] = _BULLET.sub("", lines[0])
        pieces = [*map(joiner.lead_into, lines, lines[1:]), lines[-1]]
        for page, piece in zip(pages, pieces, strict=True):
            page_starts += [offset] * (page + 1 - len(page_starts))
            offset += len(piece)
        texts.append("".join(pieces))
        offset += len(BLOCK_BREAK)
    return texts, page_starts
