"""What a name is known by in every text, and which names mean nothing outside their own."""

from functools import cache, lru_cache

import regex

from mrc_ere.records_mrc_ere import Label, Span
from mrc_ere.references_mrc_ere import (
    LEGAL_FORMS,
    PRONOUNS,
    Words,
    kind_of_name,
    split_title,
    without_legal_form,
    words_of,
)

from .places import country_code

_TITLE_KINDS = frozenset(["role", "title", "job title", "position", "occupation", "profession", "designation"])
_VALUE_KINDS = _TITLE_KINDS | frozenset(
    "age amount cardinal date duration money nationality norp num number ordinal percent percentage price quantity "
    "value year".split()
)
_SPELLED_TITLES = {
    "ceo": "chief executive",
    "cfo": "chief financial",
    "cio": "chief information",
    "ciso": "chief information security",
    "cmo": "chief marketing",
    "coo": "chief operating",
    "cto": "chief technology",
    "evp": "executive vice president",
    "svp": "senior vice president",
    "vp": "vice president",
    "exec": "executive",
    "prof": "professor",
    "sr": "senior",
}
# Every country has one of each.
_COMMON_NAMES = regex.compile(
    "agency|airline|army|assembly|association|authority|bank|board|business|capital|city|college|commission|committee|"
    "company|corporation|council|country|county|court|department|firm|government|group|hospital|institute|ministry|"
    "navy|organi[sz]ation|parliament|party|police|region|school|startup|state|team|town|university|village|"
    r"central bank|city council|(?:high|supreme) court|national assembly|\w+ ministry|ministry of \w+"
)
_DETERMINER = regex.compile(r"(?i:the|an?|this|that|its|his|her|their|our)\s")
_AFTER_DETERMINER = regex.compile(rf"(?<=\m{_DETERMINER.pattern})")
_SPA = regex.compile(r"\sS\.?p\.?A\.?$")
_YEAR = regex.compile(r"\d{3}|\d\d?[/.-]\d\d?[/.-]\d\d")


@lru_cache(maxsize=65_536)
def key_of(written: str, kind: str) -> Words:
    """The same for all writings of a name: without a legal form or "Dr.", and with "CFO" or "U.S." spelled out."""
    if kind == "person":
        title, words = split_title(written)
        return (title, *words) if title and len(words) == 1 else words
    words = words_of(written)
    if kind == "organization":
        # "S.p.A." is a legal form, and a "Spa" is not.
        return without_legal_form(words[:-1] if _SPA.search(written) else words, _legal_forms())
    if kind in ("location", "country") and (code := country_code(words)):
        return "country:", code
    if kind in _TITLE_KINDS:
        spelled = " ".join(_SPELLED_TITLES.get(word, word) for word in words).split()
        return tuple(word for word in spelled if word != "officer" or "chief" not in spelled)
    return words


@cache
def _legal_forms() -> frozenset[str]:
    """Of cleanco's forms the longer ones, since the short include "UK" and "PP", which are parts of names."""
    from cleanco.termdata import terms_by_country

    listed = {words_of(term) for terms in terms_by_country.values() for term in terms}
    longer = {words[0] for words in listed if len(words) == 1 and (len(words[0]) > 3 or "/" in words[0])}
    return LEGAL_FORMS | (longer - {"private", "unlimited", "etat", "coop"}) | {"pvt", "sdn", "aps", "sro"}


@lru_cache(maxsize=4096)
def is_value(label: Label) -> bool:
    """Whether a type, such as "date" or "founding date", describes things and is no thing itself."""
    kind = kind_of_name(label)
    return kind in _VALUE_KINDS or kind.endswith((" date", " amount", " year"))


@lru_cache(maxsize=65_536)
def is_common(words: Words) -> bool:
    return bool(_COMMON_NAMES.fullmatch(" ".join(words)))


def identifies(text: str, span: Span) -> bool:
    """Whether a name means the same in every document. "Holt", "the company" and "Friday" do not."""
    written, kind = span.quote(text), kind_of_name(span.label)
    words = words_of(written)
    if not kind or (len(words) > 1 and words[0] in PRONOUNS and words[0] != "one" and not written.istitle()):
        return False
    if kind == "date" or kind.endswith(" date"):
        return bool(_YEAR.search(written))
    if kind in ("person", "organization", "location", "other"):
        determiner = _DETERMINER.match(written)
        described = written[determiner.end() :] if determiner else written
        if described.islower() and (determiner or _AFTER_DETERMINER.match(text, span.start)):
            return False
        if is_common(words):
            return False
    if kind == "person":
        words = split_title(written)[1]
        # A Chinese, Japanese or Korean full name has no space.
        return len(words[-1]) > 1 and (len(words) > 1 or "\u4e00" <= words[0][0] <= "\ud7af")
    return True
