"""What .docx and .xlsx files share: each is a zip archive of XML."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from zipfile import ZipFile

from mrc_ere.records_mrc_ere import InputError

from .signatures import OLD_OFFICE

MAX_FILE_SIZE = 500_000_000
MAX_UNPACKED_SIZE = 200_000_000


@contextmanager
def open_office_file(content: bytes, suffix: str) -> Iterator[ZipFile]:
    """Check the archive's size, and turn whatever a library raises while it parses the file into an `InputError`."""
    if content.startswith(OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise InputError("the file has a password. Save a copy without one.")
        raise InputError(f"the file is in an old Office format, despite its name. Save it as {suffix}.")
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            # `ZipFile` unpacks no more than a part declares. Pictures, which hardly shrink, add nothing here.
            if sum(part.file_size - part.compress_size for part in archive.infolist()) > MAX_UNPACKED_SIZE:
                raise InputError(f"unpacking adds more than the limit of {MAX_UNPACKED_SIZE // 10**6} MB. Split it.")
            yield archive
    except InputError:
        raise
    # The parsers have no error class of their own: a damaged file fails wherever they first miss a part of it.
    except Exception as error:
        raise InputError(f"the file is damaged, or is no {suffix} file ({error})") from None
