"""Keeps users' text from becoming markup."""

import html
import re
from typing import Any

_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def escape(text: object) -> str:
    """Safe in HTML and XML, as content or in an attribute. XML has no way to write most control characters."""
    return _FORBIDDEN.sub("\ufffd", html.escape(str(text)))


def as_cell(value: Any) -> Any:
    """A spreadsheet would run a text that starts like a formula. An apostrophe in front keeps it text."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@", "'")) else value


def from_cell(cell: str) -> str:
    """Undoes `as_cell`."""
    return cell[1:] if as_cell(cell[1:]) == cell else cell
