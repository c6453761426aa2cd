"""Countries and their states or provinces, by name, from pycountry."""

from collections import defaultdict
from functools import cache

import regex

from mrc_ere.references_mrc_ere import Words, words_of

# Codes from the country down, such as ("US", "US-TX").
Region = tuple[str, ...]

# What the news says and ISO 3166 does not. ISO's own codes would make countries of "CA" and "IN".
_EVERYDAY_NAMES = {
    "AE": ["UAE"],
    "BN": ["Brunei"],
    "CD": ["DRC", "DR Congo"],
    "CI": ["Ivory Coast"],
    "CN": ["PRC"],
    "CV": ["Cape Verde"],
    "GB": ["UK", "U. K.", "Britain", "Great Britain"],
    "IE": ["Republic of Ireland"],
    "MM": ["Burma"],
    "RU": ["Russia"],
    "SZ": ["Swaziland"],
    "TL": ["East Timor"],
    "TR": ["Turkey"],
    "US": ["US", "U. S.", "USA"],
    "VA": ["Vatican City"],
}


def country_code(words: Words) -> str | None:
    return _countries().get(words)


def regions_named(words: Words) -> list[Region]:
    """All that a name may mean: "Georgia" is a country and a state."""
    code = country_code(words)
    states = _subdivisions().get(words, [])
    # Many a country has a province of its own name, or is listed under another as well.
    return [(code,), *(state for state in states if state[0] == "US" != code)] if code else states


@cache
def _countries() -> dict[Words, str]:
    import pycountry

    codes = {}
    for country in pycountry.countries:
        listed = [getattr(country, field, "") for field in ("name", "common_name", "official_name")]
        for name in filter(None, [*listed, *_EVERYDAY_NAMES.get(country.alpha_2, [])]):
            codes[words_of(" ".join(reversed(name.split(", ", 1))))] = country.alpha_2
    return codes


@cache
def _subdivisions() -> dict[Words, list[Region]]:
    import pycountry

    regions = defaultdict(list)
    for part in sorted(pycountry.subdivisions, key=lambda part: part.code):
        above = (part.parent_code,) if part.parent_code else ()
        regions[words_of(regex.split(r", | \[", part.name)[0])].append((part.country_code, *above, part.code))
    return dict(regions)
