"""Reads a .docx file, with its tables, text boxes and footnotes, as it stands once tracked changes are accepted."""

import io

import mammoth
from lxml import etree

from mrc_ere.records_mrc_ere import Record
from mrc_ere.storage.office_files import open_office_file

from .document import make_document
from .html_blocks import read_markup

_PROPERTIES = "docProps/core.xml"


def read_word(content: bytes, encoding: str) -> Record:
    with open_office_file(content, ".docx") as archive:
        markup = mammoth.convert_to_html(
            io.BytesIO(content), convert_image=lambda image: [], include_embedded_style_map=False
        ).value
        stored = archive.read(_PROPERTIES) if _PROPERTIES in archive.namelist() else b"<none/>"
        properties = etree.fromstring(stored, etree.XMLParser(resolve_entities=False))
    return make_document(read_markup(markup), properties.findtext("{*}title"), properties.findtext("{*}created"))
