"""What every reader gives: a text in blocks, and what the file says about itself."""

import re
from collections.abc import Iterable
from datetime import date
from typing import Any

from mrc_ere.records_mrc_ere import MAX_TEXT_LENGTH, InputError, Record

# A blank line ends a sentence for the model.
BLOCK_BREAK = "\n\n"
CELL_BREAK = " | "
SENTENCE_END = re.compile(r"[.!?:。][\"'”’)\]]{0,3}$")

_DAY = re.compile(r"(?:D:)?(\d{4})[-/]?(\d\d)[-/]?(\d\d)")
# Soft hyphens, spaces without width and control characters would split a name from within.
_TIDYING = str.maketrans(
    dict.fromkeys("\u00ad\u200b\u2060\ufeff" + "".join(map(chr, [*range(9), *range(14, 32)])), "")
    | {"\u00a0": " ", "\u2011": "-", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
)


def tidy(text: str) -> str:
    """The text on one line, with single spaces and without invisible characters."""
    return " ".join(text.translate(_TIDYING).split())


def web_encoding(declared: str) -> str:
    """Pages and mails that claim Latin-1 or ASCII are written in Windows-1252, as the web's standards lay down."""
    return "cp1252" if declared.lower() in ("iso-8859-1", "latin1", "latin-1", "us-ascii", "ascii") else declared


def make_document(blocks: Iterable[str], title: Any = None, date: Any = None, url: Any = None) -> Record:
    """A record of headings, paragraphs, list items and table rows. Fields that the file lacks are left out."""
    text = BLOCK_BREAK.join(filter(None, blocks))
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(f"the text is longer than the limit of {MAX_TEXT_LENGTH:,} characters. Split it.")
    fields = {
        "title": tidy(str(title or "")),
        "date": _iso_day(str(date or "")),
        "url": url.strip() if isinstance(url, str) and re.match(r"\s*https?://", url) else None,
    }
    return {"text": text, **{name: value for name, value in fields.items() if value}}


def _iso_day(written: str) -> str | None:
    """The day of a time that starts with its year, in the notation of ISO 8601 or of PDF."""
    try:
        return date(*map(int, day.groups())).isoformat() if (day := _DAY.match(written.strip())) else None
    except ValueError:
        return None
