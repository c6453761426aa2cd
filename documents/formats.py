"""Which reader a document's name calls for. Each is imported on first use, with the library that it needs."""

import warnings
from collections.abc import Iterator
from importlib import import_module
from itertools import count
from typing import Any, NamedTuple

from mrc_ere.records_mrc_ere import InputError, Record, check_text
from mrc_ere.storage.files import Row, suffix_of
from mrc_ere.storage.office_files import MAX_FILE_SIZE
from mrc_ere.storage.streams import decode_bytes

MAX_MARKUP_SIZE = 50_000_000
MAX_MAIL_SIZE = 200_000_000
MAX_MAIL_DEPTH = 10


class Format(NamedTuple):
    """`function` of `module` takes the file's bytes, and the encoding of any text that does not name its own."""

    module: str
    function: str
    max_size: int

    def read(self, content: bytes, encoding: str) -> Any:
        if len(content) > self.max_size:
            raise InputError(f"the file is larger than the limit of {self.max_size // 10**6:,} MB. Split it.")
        return getattr(import_module(f".{self.module}", __package__), self.function)(content, encoding)


_MAIL = Format("mail", "read_mail", MAX_MAIL_SIZE)
FORMATS = {
    ".pdf": Format("pdf", "read_pdf", MAX_FILE_SIZE),
    ".docx": Format("word", "read_word", MAX_FILE_SIZE),
    ".eml": _MAIL,
    **dict.fromkeys((".html", ".htm", ".xhtml"), Format("web_pages", "read_web_page", MAX_MARKUP_SIZE)),
    **dict.fromkeys((".md", ".markdown"), Format("markdown", "read_markdown", MAX_MARKUP_SIZE)),
}
TEXT_SUFFIXES = (".txt", ".text", ".rst")
# Some of these would pass for text, and their markup would be taken for names.
UNREAD_FORMATS = {
    suffix: advice
    for suffixes, advice in {
        ".doc .docm .odt .pages .rtf": "Save it as .docx",
        ".xls .xlsb .xlsm .ods .numbers": "Save it as .xlsx",
        ".ppt .pptx .odp .epub .ps .svg .tex .xps": "Save it as PDF",
        ".mht .mhtml .webarchive": "Save the page as .html",
        ".msg .mbox .pst": "Save each mail as .eml",
        ".xml .ipynb": "Take the text out of it",
    }.items()
    for suffix in suffixes.split()
}


def read_document(content: bytes, suffix: str, place: str, name: str, encoding: str, depth: int = 0) -> Iterator[Row]:
    """The document's record, or its error. The documents that are attached to a mail follow it.

    Args:
        content: The file's bytes.
        suffix: One of `FORMATS` or `TEXT_SUFFIXES`.
        place: The file, as messages name it.
        name: The record's id.
        encoding: That of text which does not name its own.
        depth: How many mails the file lies in.
    """
    attachments = []
    try:
        if suffix in TEXT_SUFFIXES:
            record: Record = {"text": check_text({"text": decode_bytes(content, encoding)})}
        elif FORMATS[suffix] is not _MAIL:
            record = FORMATS[suffix].read(content, encoding)
        elif depth < MAX_MAIL_DEPTH:
            record, attachments = _MAIL.read(content, encoding)
        else:
            raise InputError(f"mails are attached to mails more than {MAX_MAIL_DEPTH} levels deep")
    except InputError as error:
        yield Row("", UnreadableDocument(f"{place}: {error}", name))
        return
    readable: dict[str, Any] = {}
    for attachment in attachments:
        if suffix_of(attachment.name) in (*FORMATS, *TEXT_SUFFIXES) and not attachment.name.lower().endswith(".gz"):
            names = (attachment.name + (f" ({number})" if number > 1 else "") for number in count(1))
            readable[next(name for name in names if name not in readable)] = attachment
        else:
            record.setdefault("unread_attachments", []).append(attachment.name)
    _warn_of_unread_parts(record, place)
    yield Row(place, {"id": name, **record})
    for inner, (file_name, inner_content, charset) in readable.items():
        yield from read_document(
            inner_content, suffix_of(file_name), f"{place}, {inner}", f"{name}/{inner}", charset or encoding, depth + 1
        )


class UnreadableDocument(InputError):
    """Keeps the id, since an attachment's is not that of its file."""

    def __init__(self, message: str, id: str | None = None) -> None:
        super().__init__(message)
        self.id = id


def _warn_of_unread_parts(record: Record, place: str) -> None:
    for field, what in {
        "unread_pages": "pages that are pictures, and need text recognition (OCR)",
        "unread_attachments": "attachments that are no documents",
    }.items():
        if field in record:
            warnings.warn(f"{place}: skipped {what}: {', '.join(map(str, record[field]))}", stacklevel=2)
