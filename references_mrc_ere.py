"""Decides which mentions in a text are one thing. In doubt they stay apart: a wrong merge invents facts.

It has three parts: reading a single name, merging a text's names by rules, and linking references to them.
"""

import unicodedata
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import accumulate, pairwise
from math import tanh
from typing import NamedTuple

import regex

from .labels_mrc_ere import kind_of
from .records_mrc_ere import FoundEntity, FoundRelation, Label, Span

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
_TWO_CAPITALS = regex.compile(r"\p{Lu}[^\s\p{Lu}]*+\p{Lu}")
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
    """As an acronym is, be it "NASA" or "DoJ", and as "Ice Inc." is not."""
    return bool(_TWO_CAPITALS.search(written))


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


# Merging the names of a text.

# A word that more names share than this points to none of them, which keeps the work linear.
_MAX_BEARERS = 50

_BRACKETED = regex.compile(r"\s{0,3}[(\[]\s?[\"“]?\s?([^\s()\]\"”]{2,12})\s?[\"”]?\s?[)\],;]")
# What stands between two names of one thing.
_ALSO_CALLED = regex.compile(
    r"""\s? (?:\([^()]{0,80}\)\s?)? (?:\)\s?)?
    (?: (?:[,(]\s?|(?=is\s|was\s|or\s))
        (?:(?:which|who|is|was|or|but|also|better|best|later|now|more|often|otherwise|\w+ly)\s)*
        (?:(?:known|referred\sto)(?:\s\w+ly|\sin\s\p{Lu}\w+)?\sas | also\scalled | nicknamed | renamed
           | (?:abbreviated|translated)(?:\sas)? | a\.?k\.?a\s?\.? | née | short\sfor | or\ssimply)
      | (?P<loosely> \(\s?(?:born|now|then|formerly|or) | ,\s(?:born|formerly) )
    ) (?:\ssimply|\sthe)? \s["“]?\s?""",
    regex.VERBOSE,
)
# The second name must end its phrase after a loose word: "Altix (now Norvane's unit)" is not Norvane.
_PHRASE_END = regex.compile(r"\s?(?:[(),;.\"”]|(?:or|in|on|until)\s|$)")
_OR_ALSO = regex.compile(r"\s?(?:[\"”]\s)?or\s(?:simply\s|the\s)?[\"“]?\s?")
# As in "Arjuna (Sanskrit: अर्जुन)".
_IN_OWN_SCRIPT = regex.compile(r"\s?\((?:[\p{Latin} ]{0,30}[:;])?\s?(?=[^\p{Latin}\P{L}])")
_AFTER_OWNING = regex.compile(
    r"(?<=\m(?:(?:arm|branch|division|part|subsidiary|unit) of|owned by|parent(?: company)?,?)\s(?:the\s)?)"
)
# A name with one of these is complete, and more words make it a part: "Leiden University Libraries".
_INSTITUTIONS = frozenset("bank church college court department hospital ministry school university".split())
_WITHIN_SENTENCE = regex.compile(r"[^.!?\n]{0,200}")
# "Liberty, the cable group" is a new firm, and not "Liberty Mutual" shortened.
_INTRODUCED = regex.compile(r"\s?,\s{1,3}(?:an?|the|another)\s")
_AFTER_THE = regex.compile(r"(?<=\m[Tt]he\s)|[Tt]he\s")
_KIN = (
    r"\m(?i:(?:grand|step)?(?:father|mother|parent|son|daughter|child|brother|sister)"
    r"|husband|wife|widow|uncle|aunt|cousin|nephew|niece)s?\M"
)
_AFTER_KIN = regex.compile(rf"(?<={_KIN}\s?,?\s{{1,3}}(?:\p{{Lu}}\w{{1,3}}\.?\s)?)")
_AMONG_KIN = regex.compile(rf"(?<=(?:{_KIN}|\mmarried\M)[^.]{{1,60}})")
_AFTER_TITLE = regex.compile(r"(?<=\m(Mr|Mrs|Ms|Miss|Sir|Dame)\s?\.?\s)")
_SENTENCE_PRONOUN = regex.compile(r"\m(?:(?P<male>He|His)|(?P<female>She|Her))\M")


@dataclass(eq=False)
class _Name:
    """The mentions that have one type and the same words. Those of an organization lack its legal form."""

    label: Label
    words: Words
    # The "mrs" of "Mrs Holt".
    title: str
    mentions: list[Span] = field(default_factory=list)
    sex: str | None = None
    related: set["_Name"] = field(default_factory=set)
    fuller: "_Name | None" = None

    @property
    def start(self) -> int:
        return self.mentions[0].start

    def fullest(self) -> "_Name":
        name = self
        while name.fuller:
            # Halving the way keeps a long chain of names quick.
            name.fuller = name.fuller.fuller or name.fuller
            name = name.fuller
        return name

    def join(self, other: "_Name") -> None:
        if self.fullest() is not other.fullest():
            self.fullest().fuller = other.fullest()


def merge_names(text: str, entities: Sequence[Span], related: Iterable[tuple[Span, Span]] = ()) -> list[int]:
    """A number for each entity, shared by those that name one thing and counted from 0 in order of first mention.

    Args:
        text: The document.
        entities: Its mentions, in reading order.
        related: The arguments of its relations. Different names that are related are two things, however alike.
    """
    name_at = _read_names(text, entities)
    for one, other in related:
        if one in name_at and other in name_at:
            name_at[one].related.add(name_at[other])
            name_at[other].related.add(name_at[one])
    names = [name for name in dict.fromkeys(name_at.values()) if name.label and name.words]
    for short, full in _defined_names(text, name_at, names):
        short.join(full)

    has_acronym = any(len(name.words) == 1 and is_in_capitals(name.mentions[0].quote(text)) for name in names)
    bearers: dict[tuple[Label, str], list[_Name]] = defaultdict(list)
    # Longer names settle first, so "Holt" sees that "Mira Holt" and "Mira J. Holt" are one.
    for name in sorted(names, key=lambda name: (-len(" ".join(name.words)), bool(name.title), name.start)):
        longer = min((bearers[name.label, word] for word in name.words if len(word) > 1), key=len, default=[])
        fitting = [other for other in longer if _shortens(text, name, other)] if len(longer) <= _MAX_BEARERS else []
        if len({other.fullest() for other in fitting}) > 1 and kind_of_name(name.label) == "person":
            fitting = _without_relatives(text, name, fitting)
        if not name.fuller and len({other.fullest() for other in fitting}) == 1 and name.related.isdisjoint(fitting):
            name.join(fitting[0])
        acronyms = initials_of(name.mentions[0].quote(text)) if has_acronym else ()
        for word in {*name.words, *acronyms}:
            bearers[name.label, word].append(name)
    numbers: dict[_Name, int] = {}
    return [numbers.setdefault(name_at[span].fullest(), len(numbers)) for span in entities]


def fullest_name(text: str, spans: Iterable[Span]) -> Span:
    """Of the mentions of one thing, the one that names it best. The first of equals wins."""
    return max(spans, key=lambda span: fullness(span.quote(text), span.label))


def _read_names(text: str, entities: Sequence[Span]) -> dict[Span, _Name]:
    names: dict[object, _Name] = {}
    name_at = {}
    for span in entities:
        written, kind = span.quote(text), kind_of_name(span.label)
        title, words = split_title(written) if kind == "person" else ("", words_of(written))
        if kind == "person" and (before := _AFTER_TITLE.match(text, span.start)):
            title = before[1].lower()
        sex, title = sex_of(title, words[0]), title if len(words) == 1 else ""
        key: object = span.label, words, sex_of(title) and title
        # "Her husband, Dr. Holt" is someone new, whoever else is called Holt.
        if is_pronoun(written) or (title and _AFTER_KIN.match(text, span.start)):
            key, words = span, ()
        if key not in names:
            words = without_legal_form(words) if kind == "organization" else words
            names[key] = _Name(span.label, words, title if sex_of(title) else "")
        name = name_at[span] = names[key]
        name.mentions.append(span)
        name.sex = name.sex or sex
    if any(name.title for name in names.values()):
        _guess_sexes(text, name_at)
    return name_at


def _guess_sexes(text: str, name_at: dict[Span, _Name]) -> None:
    """Go by the "He" or "She" that starts a sentence before the next person, or else by the first name's ending."""
    people = [span for span in name_at if kind_of_name(span.label) == "person"]
    for span, following in pairwise([*people, Span(len(text), len(text), None)]):
        pronoun = _SENTENCE_PRONOUN.search(text, span.end, max(span.end, following.start))
        name_at[span].sex = name_at[span].sex or (pronoun.lastgroup if pronoun else None)
    for name in map(name_at.__getitem__, people):
        if not name.sex and len(name.words) > 1 and name.words[0].endswith("a"):
            name.sex = "female"


def _defined_names(text: str, name_at: dict[Span, _Name], names: list[_Name]) -> Iterator[tuple[_Name, _Name]]:
    """The names that the text gives another: in brackets, or with words such as "also known as"."""
    meanings: dict[Words, set[_Name]] = defaultdict(set)
    for span, name in name_at.items():
        match = _BRACKETED.match(text, span.end)
        if match and name.words and abbreviates(match[1], words_of(span.quote(text))):
            meanings[words_of(match[1])].add(name)
    yield from ((name, full) for name in names if len(meanings[name.words]) == 1 for full in meanings[name.words])
    renamed = None
    for one, other in pairwise(name_at):
        if not one.label or one.label != other.label or not 0 < other.start - one.end < 150:
            continue
        gap, script = text[one.end : other.start], _IN_OWN_SCRIPT.match(text, one.end)
        is_spelled_out = gap.strip() == "(" and abbreviates(one.quote(text), words_of(other.quote(text)))
        is_translated = script and script.end() == other.start and text[one.start].isascii()
        if _renames(text, one, other) or (one == renamed and _OR_ALSO.fullmatch(gap)):
            renamed = other
        if (is_spelled_out or is_translated or other == renamed) and name_at[one] not in name_at[other].related:
            yield name_at[other], name_at[one]


def _renames(text: str, one: Span, other: Span) -> bool:
    called = _ALSO_CALLED.fullmatch(text[one.end : other.start])
    if called and called["loosely"]:
        # "2019 (or 2020)" is two dates.
        return kind_of_name(one.label) in ("person", "organization") and bool(_PHRASE_END.match(text, other.end))
    return bool(called)


def _shortens(text: str, short: _Name, full: _Name) -> bool:
    """Only people and organizations drop words: "York" is not "New York", nor "cancer" "lung cancer"."""
    kind, first = kind_of_name(short.label), short.mentions[0]
    written = first.quote(text)
    if kind == "person":
        return _shortens_person(short, full) and not _are_relatives(text, short, full)
    if short.words == full.words:
        return True
    if len(short.words) == 1 and short.words[0] in initials_of(full.mentions[0].quote(text)):
        # Two letters fit too much: "US" is not "Upper Silesia".
        return is_in_capitals(written) and (len(short.words[0]) > 2 or kind == "organization")
    return kind == "organization" and _shortens_organization(text, short, full)


def _shortens_organization(text: str, short: _Name, full: _Name) -> bool:
    """The danger is a parent, whose name its parts carry: "Nintendo" and "Nintendo Australia"."""
    first, length = short.mentions[0], len(short.words)
    written, has_article = first.quote(text), bool(_AFTER_THE.match(text, first.start))
    is_parent = short.start < full.start or any(_AFTER_OWNING.match(text, span.start) for span in short.mentions)
    has_legal_form = words_of(written) != short.words
    # A sentence that names both mostly tells them apart: "Square Enix was formed from Square".
    is_contrasted = not has_article and _WITHIN_SENTENCE.fullmatch(text, full.mentions[0].end, first.start)
    if is_parent or has_legal_form or is_contrasted or _INTRODUCED.match(text, first.end):
        return False
    if short.words == full.words[:length]:
        following = full.words[length]
        if following in LINKING_WORDS:
            return following != "in" and (length > 1 or has_article)
        return _INSTITUTIONS.isdisjoint(short.words)
    # "The Spurs" or "the Supreme Court", but not "the BBC", which is a whole name.
    is_ending = short.words == full.words[-length:] and LINKING_WORDS.isdisjoint(full.words[:-length])
    return (has_article and is_ending and not written.isupper()) or full.words == ("university", "of", *short.words)


def _shortens_person(short: _Name, full: _Name) -> bool:
    # Whoever is called "Mrs Holt" may well share the name with a Holt whose sex the text does not give.
    if full.title or (short.title and full.sex not in (short.sex, short.sex if short.title == "mrs" else None)):
        return False
    if short.title in ("mr", "mrs", "ms", "miss") and short.words[0] == full.words[0]:
        return False
    # Where both are written, "John Holt" is the father of "John Holt Jr.".
    if len(short.words) > 1 and full.words[-1] in GENERATIONS and short.words == full.words[:-1]:
        return False
    # "George W. Bush" is not "George H. W. Bush".
    if len(short.words) > 2 and len(short.words[1]) == 1 and short.words[1] != "".join(full.words[1:2])[:1]:
        return False
    remaining = iter(full.words)
    return all(
        any(word == other or (word == other[0] and other not in GENERATIONS) for other in remaining)
        for word in short.words
    )


def _are_relatives(text: str, short: _Name, full: _Name) -> bool:
    """Whether the later name comes in as family: "his son Jon" after "Jon Holt", "his wife Mira Holt" after "Holt"."""
    if short.words == full.words:
        return False
    if short.start < full.start:
        return bool(_AMONG_KIN.match(text, full.start))
    return bool(_AFTER_KIN.match(text, short.start)) and not _AMONG_KIN.match(text, full.start)


def _without_relatives(text: str, short: _Name, bearers: list[_Name]) -> list[_Name]:
    """A surname stays with its first bearer if it was in use before the others came, or if they come as family."""
    first = min(bearers, key=lambda name: name.start)
    others = [name for name in bearers if name.fullest() is not first.fullest()]
    is_kept = first.start < short.start and all(
        short.start < name.start or _AMONG_KIN.match(text, name.start) for name in others
    )
    return [first] if is_kept else bearers


# References are linked by the model's `Linker`. What follows chooses what it sees, and uses what it says.

_EARLIER_CANDIDATES, _LATER_CANDIDATES = 30, 3
_STEPS = (0, 1, 2, 3, 4, 6, 10, 16)
# How many values each kind of clue in `find_candidates` has.
_CLUE_SIZES = (len(_STEPS) + 1, len(_STEPS) + 1, len(_STEPS) + 1, 3, 2, 2)
_CLUE_OFFSETS = (0, *accumulate(_CLUE_SIZES))
CLUE_COUNT = _CLUE_OFFSETS[-1]
# A wrong link makes a false fact, so a reference that is less sure than this stays unresolved.
_LOWEST_LINK_SCORE = 0.5
_SEX_OF_PRONOUN = {"she": 1, "her": 1, "he": -1, "him": -1, "his": -1}


class Candidates(NamedTuple):
    """The mentions that a reference may stand for, as indices, and for each the numbers of its clues."""

    reference: int
    mentions: list[int]
    clues: list[list[int]]
    # 1 for "she" and the like, and -1 for "he".
    sex: int = 0


def number_names(text: str, mentions: Iterable[FoundEntity], related: Iterable[tuple[Span, Span]] = ()) -> None:
    """Give each of the mentions that is a name its referent, as `merge_names` decides."""
    names = [mention for mention in mentions if not mention.is_reference]
    for name, referent in zip(names, merge_names(text, [name.span for name in names], related), strict=True):
        name.referent = referent


def find_candidates(text: str, mentions: Sequence[FoundEntity], window_starts: Sequence[int]) -> Iterator[Candidates]:
    """For each reference the nearest mentions of its type, and the first. Their number is bounded, so time is linear.

    Args:
        mentions: Names with their referents, and references, in reading order.
    """
    window = [bisect_right(window_starts, mention.span.start) for mention in mentions]
    words = [mention.span.quote(text).lower() for mention in mentions]
    by_type: dict[Label, list[int]] = defaultdict(list)
    for index, mention in enumerate(mentions):
        by_type[mention.span.label].append(index)
    for indices in by_type.values():
        first_name = next((place for place, index in enumerate(indices) if not mentions[index].is_reference), 0)
        times_named: Counter[int | None] = Counter()
        for place, own in enumerate(indices):
            if not mentions[own].is_reference:
                times_named[mentions[own].referent] += 1
                continue
            places = {min(first_name, place), *range(max(0, place - _EARLIER_CANDIDATES), place)} - {place}
            # As in "After his arrest, Berg said".
            later = range(place + 1, min(len(indices), place + 1 + _LATER_CANDIDATES))
            places.update(
                p for p in later if window[indices[p]] == window[own] and not mentions[indices[p]].is_reference
            )
            candidates = Candidates(own, [], [], _SEX_OF_PRONOUN.get(words[own], 0))
            for other_place in sorted(places):
                other = indices[other_place]
                is_name = not mentions[other].is_reference
                clues = (
                    bisect_right(_STEPS, window[own] - window[other]),
                    bisect_right(_STEPS, place - other_place - 1),
                    bisect_right(_STEPS, times_named[mentions[other].referent] if is_name else -1),
                    0 if is_name else 1 + (words[other] == words[own]),
                    is_name and mentions[other].referent == mentions[indices[first_name]].referent,
                    other_place == 0 or window[indices[other_place - 1]] != window[other],
                )
                candidates.mentions.append(other)
                candidates.clues.append([offset + clue for offset, clue in zip(_CLUE_OFFSETS, clues, strict=False)])
            if places:
                yield candidates


def link_references(mentions: Sequence[FoundEntity], scored: Iterable[tuple[Candidates, Sequence[float]]]) -> None:
    """Give each reference the referent that its candidates' chances add up to, also by way of earlier references."""
    beliefs: dict[int, list[tuple[int | None, float]]] = {}
    # Each "she" that is linked to a referent makes the next one likelier, and a "he" less likely.
    log_odds_female: dict[int | None, float] = defaultdict(float)
    for candidates, chances in scored:
        belief: dict[int | None, float] = defaultdict(float)
        for index, chance in zip(candidates.mentions, chances, strict=False):
            other = mentions[index]
            for referent, share in beliefs.get(index, ()) if other.is_reference else [(other.referent, 1.0)]:
                belief[referent] += chance * share
        agreed = {r: p * max(0.02, 1 + tanh(candidates.sex * log_odds_female[r] / 2)) for r, p in belief.items()}
        total = 1 - sum(belief.values()) + sum(agreed.values())
        likeliest = sorted(((r, p / total) for r, p in agreed.items()), key=lambda item: -item[1])[:3]
        beliefs[candidates.reference] = likeliest
        if likeliest and likeliest[0][1] >= _LOWEST_LINK_SCORE:
            reference = mentions[candidates.reference]
            reference.referent, reference.link_score = likeliest[0][0], min(1.0, likeliest[0][1])
            log_odds_female[reference.referent] += candidates.sex * reference.link_score


def name_arguments(
    text: str, mentions: Sequence[FoundEntity], relations: Iterable[FoundRelation], window_starts: Sequence[int]
) -> list[FoundRelation]:
    """Put names in place of references. A reference to nothing named gives no relation, and nor does a thing to itself.

    Where a sentence has both a name and a reference to it, and relates both, the surer of the two relations stays.
    """
    at = {mention.span: mention for mention in mentions}
    spans: dict[int | None, list[Span]] = defaultdict(list)
    for mention in mentions:
        if not mention.is_reference:
            spans[mention.referent].append(mention.span)
    names = {referent: fullest_name(text, own) for referent, own in spans.items()}

    facts: dict[tuple, list[FoundRelation]] = defaultdict(list)
    for relation in relations:
        # An argument that is no mention is a thing of its own.
        head, tail = (at.get(s) or FoundEntity(s, referent=-1 - s.start) for s in (relation.head, relation.tail))
        # A city and its state may share a name, which then seems to lie in itself.
        are_places = kind_of_name(head.span.label) == "location" and not (head.is_reference or tail.is_reference)
        if head.referent is None or tail.referent is None or (head.referent == tail.referent and not are_places):
            continue
        named = replace(relation, score=relation.score * head.link_score * tail.link_score)
        if head.is_reference:
            named.head, named.head_reference = names[head.referent], head.span
        if tail.is_reference:
            named.tail, named.tail_reference = names[tail.referent], tail.span
        things = head.referent, tail.referent
        facts[bisect_right(window_starts, relation.head.start), relation.label, things].append(named)

    kept = []
    for forms in facts.values():
        surest = max(forms, key=lambda form: form.score)
        direct = [form for form in forms if not (form.head_reference or form.tail_reference)]
        kept += direct if surest in direct else [surest]
    return sorted(kept, key=FoundRelation.place)
