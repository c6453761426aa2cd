"""What an annotator's attribute or choice says of a fact: that it is in doubt, or its status."""

import re

STATUSES = ("current", "former", "planned")

_DENIED = r"negated|negation|speculat\w*|hypothe\w*|counterfactual|rumou?r\w*|denied|non ?factual"
_DENIAL = re.compile(_DENIED)
_DOUBT = re.compile(
    rf"\b({_DENIED}|neg|uncertain\w*|hedg\w*|possibl\w*|probabl\w*|doubt\w*|absent|conditional|unlikely|suspected|not)\b"
)
_SWITCHED_OFF = re.compile(r"false|no|none|0|absent|affirm\w*|pos(itive)?|(not?|non) .*")
# These list the ways in which something may not hold, so any value but the affirming one is a doubt.
_FACTUALITY = re.compile(r"assertion|factual\w*|modality")
_AFFIRMED = re.compile(r"pos(itive)?|present|affirm\w*|assert\w*|certain|high|true|yes|actual|fact(ual)?|ct\+")
# These are scales, of which only the low end is a doubt.
_SCALE = re.compile(r"polarity|certainty|confidence")
_LOW = re.compile(r"(very )?low|weak|unsure|negative|false|no")


def casts_doubt(attribute: str, value: str = "") -> bool:
    """Whether an attribute says that its annotation is negated or speculated: "Negation", "Polarity: NEG"."""
    attribute, value = _words(attribute), _words(value)
    if _FACTUALITY.fullmatch(attribute):
        return bool(value) and not _AFFIRMED.fullmatch(value)
    if (_SCALE.fullmatch(attribute) and _LOW.fullmatch(value)) or (attribute == "negative" and not value):
        return True
    if _DOUBT.search(attribute):
        return not _SWITCHED_OFF.fullmatch(value)
    return bool(_DOUBT.search(value)) and not re.fullmatch(rf"not? ({_DENIED})", value)


def denies(attribute: str, value: str) -> bool:
    """As `casts_doubt`, for a choice about a whole text. That is usually about something else, such as its sentiment
    or the annotator's confidence, so it has to say "negated" or the like in so many words."""
    attribute, value = _words(attribute), _words(value)
    if _DENIAL.search(attribute):
        return not _SWITCHED_OFF.fullmatch(value)
    return bool(_DENIAL.fullmatch(value))


def known_status(word: str) -> str | None:
    """The status that a word is, whatever attribute or column it stands in."""
    return next((status for status in STATUSES if status == _words(word)), None)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", name).lower().strip()
