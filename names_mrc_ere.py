"""Reads one name: its words without what varies between writings, its title, and its legal form."""

import unicodedata
from functools import lru_cache

import regex

from .labels_mrc_ere import kind_of
from .records_mrc_ere import Label

Words = tuple[str, ...]

LEGAL_FORMS = frozenset(
    "ab ag as asa bhd bv co company corp corporation gmbh inc incorporated kg kk limited llc llp lp ltd nv oy oyj plc "
    "pte pty sa sas se srl".split()
)
PRONOUNS = frozenset(
    "he her him his i it its one ones she that their them these they this those we which who you".split()
)
_ROLES = frozenset("actor athlete author ceo director employee founder patient player politician scientist".split())
_SEX_OF_TITLE = dict.fromkeys(["mr", "sir"], "male") | dict.fromkeys(["mrs", "ms", "miss", "dame"], "female")
_TITLES = frozenset([*_SEX_OF_TITLE, *"dr prof professor sen senator rep gov governor gen rev president".split()])
LINKING_WORDS = frozenset("of for and the de in on at".split())
GENERATIONS = frozenset("jr sr ii iii iv".split())
# The commonest first names, and men's names that end in "a".
_SEX_OF_NAME = dict.fromkeys(
    "alan andrew anthony bill brian charles daniel david edward eric ezra frank george henry ilya jack james john jon "
    "joseph joshua luca mark martin michael mustafa nikita paul peter richard robert stephen steve thomas tom "
    "william".split(),
    "male",
) | dict.fromkeys(
    "alice amy ann anne carol catherine claire elizabeth emily helen jane janet jennifer karen kate margaret marie "
    "mary michelle nancy rachel ruth sarah sophie susan".split(),
    "female",
)

_WORD = regex.compile(r"[^\s,;:()\"“”]+")
_MARK = regex.compile("[®™©℠]")
_IGNORED = regex.compile(r"\.(?!\d)|(?<=\p{Latin})\p{M}+|[\u00ad\u200b]")
_HYPHEN = regex.compile(r"(?<=\p{L})\s?[-‐–]\s?(?=\p{L})")
_PLAIN_LETTERS = str.maketrans({"’": "'", "&": " and ", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_POSSESSIVE = regex.compile(r"(?<=\w) ?['’]s$")
_INNER_CAPITAL = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})")
_AFTER_PREFIX = regex.compile(r"(?<=^(?:inter|micro|multi|tele|trans))(?=\w{4})")
_SURNAME_FIRST = regex.compile(r"([^\s,]+)\s*,\s*(\p{Lu}[^\s,]*(?:\s\p{Lu}\.?)?)")


@lru_cache(maxsize=65_536)
def words_of(name: str) -> Words:
    """A name without what varies between its writings: case, accents, marks, full stops and a leading "the"."""
    plain = unicodedata.normalize("NFKD", _MARK.sub(" ", name)).casefold().translate(_PLAIN_LETTERS)
    plain = _HYPHEN.sub(" ", _IGNORED.sub("", plain.replace(" 's", "'s")))
    words = _WORD.findall(unicodedata.normalize("NFC", plain))
    return tuple(words[1:] if len(words) > 1 and words[0] == "the" else words) or (name,)


@lru_cache(maxsize=4096)
def kind_of_name(label: Label) -> str:
    """As `kind_of`, but "author" and the like are people too. Empty for an argument that is no entity."""
    kind = kind_of(label) if label else ""
    return "person" if any(kind_of(word) == "person" or word in _ROLES for word in kind.split()) else kind


@lru_cache(maxsize=65_536)
def split_title(name: str) -> tuple[str, Words]:
    """A person's title, if any, and the other words: "ms" and "mira holt" for "Ms. Mira Holt" or "Holt, Ms. Mira"."""
    turned = _SURNAME_FIRST.fullmatch(name)
    if turned and words_of(turned[2])[0] not in GENERATIONS:
        name = f"{turned[2]} {turned[1]}"
    title, words = "", words_of(_POSSESSIVE.sub("", name))
    while len(words) > 1 and words[0] in _TITLES:
        title, words = title or words[0], words[1:]
    return title, words


def is_pronoun(written: str) -> bool:
    return written.lower() in PRONOUNS and not (written.isupper() and len(written) > 1)


def is_in_capitals(written: str) -> bool:
    """As an acronym is, be it "NASA" or "DoJ"."""
    return sum(map(str.isupper, written)) > 1


def without_legal_form(words: Words, forms: frozenset[str] = LEGAL_FORMS) -> Words:
    end = len(words)
    while end > 1 and (words[end - 1] in forms or (words[end - 1] == "and" and end < len(words))):
        end -= 1
    return words[:end]


@lru_cache(maxsize=65_536)
def fullness(written: str, label: Label) -> tuple[int, ...]:
    """Higher for a better name. A title helps only a bare surname, and a headline's capitals or a "®" do not help."""
    title, words = split_title(written) if kind_of_name(label) == "person" else ("", words_of(written))
    is_plain = not written.isupper() and not _MARK.search(written)
    return not is_pronoun(written), len("".join(words)), bool(title) == (len(words) == 1), is_plain


def sex_of(title: str, first_name: str = "") -> str | None:
    """What a title such as "ms", or else a common first name, says."""
    return _SEX_OF_TITLE.get(title) or _SEX_OF_NAME.get(first_name)


@lru_cache(maxsize=65_536)
def initials_of(name: str) -> frozenset[str]:
    """The acronyms that a name may go by without the text saying so: "ibm", or "ice" for "IntercontinentalExchange"."""
    words = words_of(_INNER_CAPITAL.sub(" ", name))
    bare = without_legal_form(words)
    # A prefix may count as a word.
    parted = [part for word in bare for part in _AFTER_PREFIX.split(word)]
    acronyms = {
        "".join(word[0] for word in parts if word not in skipped)
        for parts in (words, bare, parted)
        for skipped in ((), LINKING_WORDS)
    }
    return frozenset(acronym for acronym in acronyms if len(acronym) > 1)


def abbreviates(short: str, words: Words) -> bool:
    """Whether the letters of a word in capitals run through a name from its start, or are its last words' initials."""
    letters = "".join(filter(str.isalnum, "".join(words_of(short.removesuffix("s") or short))))
    joined, initials = " ".join(words), "".join(word[0] for word in words if word not in LINKING_WORDS)
    if not is_in_capitals(short) or " " in short or not 0 < len(letters) < len(joined):
        return False
    remaining = iter(joined)
    return initials.endswith(letters) or (joined[0] == letters[0] and all(letter in remaining for letter in letters))
