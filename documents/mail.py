"""Reads an e-mail (.eml): its subject and body as one text, and its attachments apart."""

import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from mimetypes import guess_extension
from typing import Any, NamedTuple

from mrc_ere.records_mrc_ere import InputError, Record, located
from mrc_ere.storage.signatures import describe_binary
from mrc_ere.storage.streams import decode_bytes

from .document import make_document, tidy, web_encoding
from .html_blocks import read_markup

MAX_PARTS = 1_000
MAX_HEADER_LENGTH = 100_000

_QUOTE_MARKS = re.compile(r"(?:> ?)*")
# A list item, a signature's rule, or a header of a quoted mail.
_BLOCK_START = re.compile(r"\s*(?:[-*•]\s|\d{1,2}[.)]\s|--|(?:From|To|Cc|Sent|Date|Subject):\s)")
# Mail programs write the address of a link or a person behind its words.
_ADDRESS = re.compile(r"<(?:https?://|mailto:)[^<>\s]*>")


class Attachment(NamedTuple):
    name: str
    content: bytes
    encoding: str | None


def _parse_header(name: str, value: str) -> Any:
    # Python takes a time that grows with the square of a header's length.
    if len(value) > MAX_HEADER_LENGTH:
        raise InputError(f"the header {name} is longer than the limit of {MAX_HEADER_LENGTH:,} characters")
    try:
        return policy.default.header_factory(name, value.strip())
    except (IndexError, AttributeError, ValueError, OverflowError):
        raise InputError(f"the mail is damaged: its header {name} cannot be read") from None


_POLICY = policy.default.clone(header_factory=_parse_header)


def read_mail(content: bytes, encoding: str) -> tuple[Record, list[Attachment]]:
    if kind := describe_binary(content[:512]):
        raise InputError(f"not an e-mail: it is {kind}.")
    try:
        message = message_from_bytes(content.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=_POLICY)
        if not any(name in message for name in ("From", "To", "Subject", "Content-Type")):
            raise InputError("not an e-mail: it has no sender, subject or other header")
        return _read_message(message, encoding)
    except RecursionError:
        raise InputError("the mail's parts are nested too deeply") from None


def _read_message(message: Any, encoding: str) -> tuple[Record, list[Attachment]]:
    subject = tidy(message.get("Subject", ""))
    blocks, attachments = [subject], list[Attachment]()
    for number, part in enumerate(_shown_parts(message), 1):
        if number > MAX_PARTS:
            raise InputError(f"the mail has more than the limit of {MAX_PARTS:,} parts")
        kind, charset = part.get_content_type(), part.get_content_charset()
        # UTF-8 includes ASCII, and is what programs write that name ASCII by default.
        charset = web_encoding(charset) if charset not in (None, "us-ascii") else None
        if kind in ("text/plain", "text/html") and not part.is_attachment() and not part.get_filename():
            with located("the mail's body"):
                text = decode_bytes(part.get_payload(decode=True), charset or encoding)
            blocks += read_markup(text) if kind == "text/html" else _plain_blocks(text, part)
        else:
            attachments.append(_attachment(part, len(attachments) + 1, charset))
    if not any(blocks) and not attachments:
        raise InputError("the mail has no text")
    sent = getattr(message.get("Date"), "datetime", None)
    return make_document(blocks, subject, sent), attachments


def _shown_parts(part: Any) -> Iterator[Any]:
    """The parts that a mail program shows or offers. Of the versions of a body that is the last, the richest."""
    kind = part.get_content_type()
    if kind in ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"):
        raise InputError("the mail is encrypted, or sealed with S/MIME. Save it decrypted.")
    if part.get_content_maintype() != "multipart":
        yield part
        return
    if any("Boundary" in type(defect).__name__ for defect in part.defects):
        raise InputError("the mail is damaged: it is cut off, or the boundaries of its parts are missing")
    children = list(part.iter_parts())
    if kind == "multipart/alternative":
        bodies = [child for child in children if child.get_body(("html", "plain")) is not None]
        children = bodies[-1:] or children
    for child in children:
        yield from _shown_parts(child)


def _attachment(part: Any, number: int, charset: str | None) -> Attachment:
    kind = part.get_content_type()
    # The sender chooses the name, and it becomes part of an id.
    name = tidy(re.split(r"[/\\]", part.get_filename() or "")[-1]) or f"attachment {number}"
    if kind == "message/rfc822":
        content = part.get_payload(0).as_bytes(policy=policy.compat32)
        return Attachment(name if name.lower().endswith(".eml") else f"{name}.eml", content, None)
    if "." not in name:
        name += guess_extension(kind) or ""
    return Attachment(name, part.get_payload(decode=True) or b"", charset)


def _plain_blocks(text: str, part: EmailMessage) -> list[str]:
    """Paragraphs and list items, without the marks that stand before each line of a quoted mail."""
    if str(part.get_param("delsp")).lower() == "yes":
        text = re.sub(r" \r?\n>*", "", text)
    blocks: list[list[str]] = [[]]
    depth = 0
    for line in _ADDRESS.sub("", text).splitlines():
        marks = _QUOTE_MARKS.match(line)[0]  # type: ignore[index]
        line = line[len(marks) :]
        if not line.strip() or marks.count(">") != depth or _BLOCK_START.match(line):
            blocks.append([])
        blocks[-1].append(tidy(line))
        depth = marks.count(">")
    return ["\n".join(filter(None, lines)) for lines in blocks]
