"""The account of what a record cannot hold."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mrc_ere.records_mrc_ere import located

UNLABELLED = "rows without labels"
_PLACES_SHOWN = 5


class Omissions(Counter[str]):
    """How many annotations a reader could not keep, by cause. `places` has the files and lines of each cause."""

    def __init__(self, *counts: Any) -> None:
        self.places: dict[str, list[str]] = {}
        self._place: str | None = None
        super().__init__(*counts)

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Whatever is counted inside, and any `InputError`, gets this place."""
        outer, self._place = self._place, place
        try:
            with located(place):
                yield
        finally:
            self._place = outer

    def __setitem__(self, cause: str, count: int) -> None:
        if self._place and count > self[cause]:
            places = self.places.setdefault(cause, [])
            if places[-1:] != [self._place]:
                places.append(self._place)
        super().__setitem__(cause, count)

    def __str__(self) -> str:
        return "\n".join(f"left out: {count:,} {cause}{self._where(cause)}" for cause, count in (+self).most_common())

    def _where(self, cause: str) -> str:
        places = self.places.get(cause, [])
        shown, named_file = [], None
        for place in places[:_PLACES_SHOWN]:
            file, separator, line = place.rpartition(", line ")
            shown.append(f"line {line}" if separator and file == named_file else place)
            named_file = file
        if len(places) > _PLACES_SHOWN:
            shown.append(f"and {len(places) - _PLACES_SHOWN:,} more")
        return f" ({'; '.join(shown)})" if shown else ""
