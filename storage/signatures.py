"""Says what a file is when it is not what its name promised, so that a message can give the true cause."""

import re

OLD_OFFICE = b"\xd0\xcf\x11\xe0"

# Each pattern holds more than letters, since a text may start with any word.
_KINDS = {
    rb"%PDF-\d": "a PDF. Documents are read from a file whose name ends in .pdf",
    rb"PK\x03\x04|PK\x05\x06": "a zip archive, as .docx and .xlsx files also are. Unpack it, or give it its extension",
    OLD_OFFICE: "an old Office file (.doc, .xls, .msg), or one with a password. Save it as .docx, .xlsx or .eml",
    rb"\{\\rtf\d": "an RTF document. Save it as .docx",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP": "an image. Run text recognition (OCR) on it",
    rb"\x1f\x8b": "packed with gzip. Unpack it, or end its name in .gz",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!\x1a": "an archive of a kind that is not read. Unpack it",
    rb"PAR1\x15": "a parquet file. End its name in .parquet",
}
_WIDE_ENCODINGS = {
    rb"\xff\xfe\x00\x00|\x00\x00\xfe\xff": "utf-32",
    rb"\xff\xfe|\xfe\xff": "utf-16",
    rb"(?:[^\x00]\x00){4}": "utf-16-le",
    rb"(?:\x00[^\x00]){4}": "utf-16-be",
}


def describe_binary(start: bytes) -> str | None:
    """What a file that starts with these bytes is, and what to do with it. None if it is no known binary format."""
    return next((kind for pattern, kind in _KINDS.items() if re.match(pattern, start, re.DOTALL)), None)


def why_not_text(start: bytes, encoding: str) -> str | None:
    """Why a file that starts with these bytes is no text in `encoding`, which is a codec's standard name."""
    if kind := describe_binary(start):
        return f"not a text file: it is {kind}."
    if encoding.startswith(("utf-16", "utf-32")):
        return None
    for pattern, wide in _WIDE_ENCODINGS.items():
        if re.match(pattern, start):
            return f"the text is in {wide.upper()}. Save it as UTF-8, or pass --encoding {wide}."
    # Exports of fixed width leave NULs in good text, but no other control bytes.
    is_binary = b"\x00" in start and re.search(rb"^\x00|[\x01-\x08]", start)
    return "not a text file: it holds binary data." if is_binary else None
