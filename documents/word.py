"""Reads a .docx file, with its tables, text boxes and footnotes, as it stands once tracked changes are accepted.

Word's paragraphs, rows and cells nest as HTML's do, so its XML is renamed to HTML and cut into blocks like a page.
"""

import posixpath
from zipfile import ZipFile

from lxml import etree

from mrc_ere.records_mrc_ere import InputError, Record
from mrc_ere.storage.office_files import open_office_file

from .document import make_document
from .html_blocks import blocks_of

_HTML_TAGS = {"p": "p", "tr": "tr", "tc": "td", "br": "br", "cr": "br"}
_CHARACTERS = {"tab": " ", "ptab": " ", "noBreakHyphen": "-"}
# Deleted text, the second copy of a text box that old programs show, and the pronunciation above a word.
_UNSEEN_TAGS = ("{*}del", "{*}moveFrom", "{*}Fallback", "{*}rt")
_UNSEEN_STYLES = ("{*}vanish", "{*}strike", "{*}dstrike")


def read_word(content: bytes, encoding: str) -> Record:
    with open_office_file(content, ".docx") as archive:
        package = _linked_parts(archive, "")
        main = package["officeDocument"]
        body = _parse(archive, main).find("{*}body")
        if body is None:
            raise InputError("it is another kind of Office file, despite its name")
        linked = _linked_parts(archive, main)
        notes = [_parse(archive, linked[kind]) for kind in ("footnotes", "endnotes") if kind in linked]
        has_properties = package.get("core-properties") in archive.namelist()
        properties = _parse(archive, package["core-properties"]) if has_properties else etree.Element("none")
    if not (blocks := [block for part in (body, *notes) for block in blocks_of(_as_html(part))]):
        raise InputError("the document has no text. If it holds pictures of text, run text recognition (OCR) on them.")
    return make_document(blocks, properties.findtext("{*}title"), properties.findtext("{*}created"))


def _parse(archive: ZipFile, name: str) -> etree._Element:
    with archive.open(name) as part:
        return etree.parse(
            part, etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        ).getroot()


def _linked_parts(archive: ZipFile, source: str) -> dict[str, str]:
    """The name in the archive of each part that `source` links to, by the kind of link. "" is the archive itself."""
    folder, name = posixpath.split(source)
    links = posixpath.join(folder, "_rels", f"{name}.rels")
    if source and links not in archive.namelist():
        return {}
    return {
        posixpath.basename(link.get("Type")): posixpath.normpath(posixpath.join(folder, link.get("Target"))).lstrip("/")
        for link in _parse(archive, links)
    }


def _as_html(part: etree._Element) -> etree._Element:
    unseen = list(part.iter(*_UNSEEN_TAGS))
    for style in part.iter(*_UNSEEN_STYLES):
        if not {"0", "false", "off"} & set(style.values()):
            # The style lies in the properties of a run of text.
            unseen.append(style.getparent().getparent())
    for element in unseen:
        element.clear()
    # A text box is anchored at some word of a paragraph, whose sentence it must not interrupt.
    for box in reversed(list(part.iter("{*}txbxContent"))):
        if (paragraph := next(box.iterancestors("{*}p"), None)) is not None:
            paragraph.addnext(box)
    etree.strip_elements(part, etree.Entity, with_tail=False)
    for element in part.iter():
        name = element.tag.rpartition("}")[2]
        element.text = element.text if name == "t" else _CHARACTERS.get(name)
        element.tag, element.tail = _HTML_TAGS.get(name, "span"), None
        element.attrib.clear()
    return part
