"""Alias files, in which a user has the last word on which names are one thing."""

from collections import defaultdict
from collections.abc import Mapping

from mrc_ere.records_mrc_ere import InputError, located
from mrc_ere.references_mrc_ere import Words, words_of
from mrc_ere.schema_mrc_ere import line_of, parse_yaml
from mrc_ere.storage.csv_files import column_key, read_csv_rows
from mrc_ere.storage.files import CSV_SUFFIXES, AnyPath, read_text, suffix_of

from .formats.markup import from_cell
from .names import key_of


class Aliases:
    """Finds the name that a mention is listed under, whatever its legal form or title."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self.names = names
        self._by_words = {words_of(alias): name for alias, name in names.items()}
        self._by_kind: dict[str, dict[Words, set[str]]] = {}

    def find(self, written: str, kind: str) -> tuple[str, Words] | None:
        """The name, and the key of its node."""
        if kind not in self._by_kind:
            self._by_kind[kind] = defaultdict(set)
            for alias, listed in self.names.items():
                self._by_kind[kind][key_of(alias, kind)].add(listed)
        by_key = self._by_kind[kind]
        alike = by_key.get(key_of(written, kind), set())
        name = self._by_words.get(words_of(written)) or (next(iter(alike)) if len(alike) == 1 else None)
        if name is None:
            return None
        # Listing "Merck KGaA" and "Merck & Co" as two names keeps them apart.
        return name, key_of(name, kind) if len(by_key[key_of(name, kind)]) == 1 else words_of(name)


def read_aliases(path: AnyPath) -> dict[str, str]:
    """Map each alias to its name, from YAML or JSON (name: [aliases]) or from CSV (columns alias, name)."""
    entries = []
    if suffix_of(path) in CSV_SUFFIXES:
        for place, row in read_csv_rows(
            path, lambda header: {"alias", "name"} <= set(map(column_key, header)), "alias and name"
        ):
            if isinstance(row, InputError):
                raise InputError(f"{place}: {row}")
            cells = {column_key(name): from_cell(value) for name, value in row.items()}
            if not cells["name"].strip():
                raise InputError(f"{place}: the cell under 'name' is empty")
            entries.append((place, cells["name"], [cells["alias"].strip() or None]))
    else:
        written = read_text(path)
        with located(str(path)):
            content = parse_yaml(written) or {}
        if not isinstance(content, dict):
            raise InputError(f"{path}: expected a mapping from each name to a list of its aliases, or a .csv file")
        for name, others in content.items():
            place = f"{path}{line_of(name)}"
            if isinstance(others, str) and "," in others:
                raise InputError(f'{place}: write [{others}] for several aliases, or ["{others}"] for one')
            entries.append((place, name, others if isinstance(others, list) else [others]))
    aliases: dict[str, str] = {}
    owners: dict[Words, str] = {}
    for place, name, others in entries:
        for alias in [name, *(other for other in others if other is not None)]:
            if not isinstance(alias, str) or not alias.strip():
                raise InputError(f"{place}: a name or alias of {name!r} is no text; put it in quotes")
            written, listed = " ".join(alias.split()), " ".join(name.split())
            if (owner := owners.setdefault(words_of(written), listed)) != listed:
                raise InputError(f"{place}: {alias!r} stands for both {owner!r} and {name!r}")
            aliases[written] = listed
    return aliases
