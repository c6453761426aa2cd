"""Reads plain text the same way for every tokenizer: its sentences, units, spacing and language.

In doubt there is no sentence boundary: a false one loses the relations across it, while a missed one only puts two
sentences in a window. Every rule looks only at its own surroundings, so that a remark far away in a text cannot
change how a sentence is read.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from importlib import import_module
from io import StringIO
from itertools import chain, pairwise
from typing import Any, NamedTuple

import regex

# These stand before a name, and so end no sentence.
_TITLES = frozenset(
    "Adm Amb Atty Brig Capt Cmdr Col Cpl Det Dr Drs Fig Figs Fr Ft Gen Gov Hon Insp Lt Maj Messrs Mlle Mme Mr Mrs Ms "
    "Msgr Mt Mx Pfc Pres Prof Pvt Rep Reps Rev Rt Sen Sens Sgt St Ste Supt cf v viz vs".split()
)
_STATES = frozenset(
    "Ala Ariz Ark Calif Colo Conn D.C Del Fla Ga Ill Ind Kan Ky La Mass Md Mich Minn Miss Mo Mont N.C N.D N.H N.J "
    "N.M N.Y Neb Nev Okla Ore Pa R.I S.C S.D Tenn Tex Va Vt W.Va Wash Wis Wyo".split()
)
_LEGAL_FORMS = frozenset("Bhd Cie Co Corp Cos Inc Ltd Ltda Pte Pty Sdn".split())
# These stand inside a sentence as well as at its end.
_ABBREVIATIONS = _STATES.union(
    _LEGAL_FORMS,
    "Apr Aug Dec Feb Jan Nov Oct Sep Sept".split(),
    "Acad Admin Amer Assn Assoc Asst Ave Bros Comm Dept Dir Dist Div Elec Esq Exec Govt Hosp Inst Intl Natl Pharm "
    "Sci Secy Soc Univ Eq Jr No Rd Sr Vol al approx eds esp etc incl no pp vol".split(),
)
# These are words or names too, unless a number follows.
_BEFORE_NUMBERS = frozenset("Art Ch Eqs Jul Jun Mar Nos Op Ref Sec ca est".split())
# "Mfg" and "Blvd" are no words, whether or not a list has them.
_NO_VOWEL = regex.compile(r"[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]{2,}")
# Words that are written with a capital only at the start of a sentence or in a title.
_OPENERS = frozenset(
    "After Although An And As At But For He Her His However If In It Its Meanwhile On Our She That The Their There "
    "These They This We When While".split()
)
# After a stop, these open a sentence too. Without one they may be part of a name: "Plan A was dropped".
_OPENERS_AFTER_STOP = _OPENERS.union(
    "A About According Also Among Another Because Before Both By Despite During Each From Here How I Later Many Most "
    "Mr Mrs Ms My Now Other Prior Several Since So Some Such Then Those Though Thus To Today Under What Why With "
    "Yet You".split()
)

# Hardly any page has shorter or longer lines.
_NARROWEST_WRAP, _WIDEST_WRAP = 36, 160

_STOP = regex.compile(
    # A stop and what closes with it: footnotes, and marks, which stand apart in tokenised text.
    r"(?P<stop>[.!?…])(?P<closing>(?:[\"'”’»)\]]|\s{1,2}(?:'\s{0,2}'|[”’»);])|\s{0,2}\[(?:[\d, –-]{1,20}|[a-z])\])*+)"
    r"\s++(?P<next>\w+|\S)"
    r"|[。！？][”’」』）]*+\s*+"
    r"|(?:\n[ \t\r]*+\n|[\f\u2029])\s*+"
)
_WORD_BEFORE = regex.compile(r"(?r)(?P<comma>,\s*)?(?P<dotted>(?:\w\.)?(?P<word>\w+))")
# A wrapped "May\n12." is no number of an item: that is the first of its list, or follows another.
_ITEM_NUMBER = regex.compile(
    r"(?r)(?:\A\s*\d{1,2}(?:\.\d{1,2})*|\n[ \t]*1|(?:\A|\n)[ \t]*\d{1,2}\. [^\n]*\n[ \t]*\d{1,2})\Z"
)
# Unlike a nickname or a title in quotes, speech has a word in lower case, and ends in a mark or goes on for long.
_QUOTED_SPEECH = regex.compile(
    r"(?:[\"“‘'«]|``) ?\p{Lu}(?=[^\"”»]{0,60}\s\p{Ll})(?:[^\"”»]{40}|[^\"”»]{0,40}[.,!?] ?[\"”’'»])"
)
# "She left Norvane Inc. Tomas Berg said so" is two sentences, and "Norvane Inc. Chairman Berg said so" is one.
_NAME_AND_VERB = regex.compile(
    r"(?!\L<roles>\M)\p{Lu}\p{Ll}+\s\p{Lu}\p{Ll}+\s(?:\p{Ll}{3,}ed|also|had|has|is|lives|said|says|was|will|works)\M",
    roles="Chair Chairman Chairwoman Chief Director Executive Founder President Secretary Treasurer Vice".split(),
)
_OBJECT_NAME = regex.compile(r"(?r)\m(?!(?:the|a|an|and|that|said)\s)\p{Ll}+\s(?:\p{Lu}[\w.&-]*,?\s)+\w+")
_AFTER_WIRE_CREDIT = regex.compile(r"\(\s*(?:AFP|AP|Reuters|UPI)\s*\)\s+(?=[\p{Lu}\"“`(])")
# A heading has no stop, but what follows it starts like a sentence. "Doped with As and" must not count.
_AFTER_HEADING = regex.compile(
    r"\m(?=\p{Lu})(?=\L<openers>\s+[\p{Ll}\d,])(?<=(?:[\d)]|\p{Lu}\w{0,40})\s{1,8}|\w[ \r]{0,8}\n)", openers=_OPENERS
)


def is_abbreviation(word: str) -> bool:
    in_capitals = word.isupper() and (word.capitalize() in _LEGAL_FORMS or word in ("DR", "INTL", "JR", "MR", "ST"))
    if word in _ABBREVIATIONS or word in _TITLES or in_capitals:
        return True
    return (len(word) == 1 and word.isalpha()) or bool(_NO_VOWEL.fullmatch(word))


def sentence_starts(text: str) -> list[int]:
    """The character at which each sentence starts. The first is 0."""
    starts = {0, *_starts_after_stops(text)}
    starts.update(_starts_after_lines(text, sorted(starts)))
    starts.update(match.end() for rule in (_AFTER_WIRE_CREDIT, _AFTER_HEADING) for match in rule.finditer(text))
    return sorted(start for start in starts if start == 0 or start < len(text))


def _starts_after_stops(text: str) -> Iterator[int]:
    start = position = 0
    while match := _STOP.search(text, position):
        position = match.start("next") if match["stop"] else match.end()
        if not match["stop"] or _ends_sentence(text, start, match):
            start = position
            yield start


def _ends_sentence(text: str, start: int, stop: regex.Match) -> bool:
    """Whether a match of `_STOP` ends the sentence that began at `start`."""
    following, nearby = stop["next"], max(start, stop.start() - 60)
    if following[0].islower() or following in ",;:.!?" or following in _LEGAL_FORMS:
        return False
    if _ITEM_NUMBER.match(text[max(start, stop.start() - _WIDEST_WRAP) : stop.start()]):
        return False
    before = _WORD_BEFORE.match(text, nearby, stop.start())
    if before is None:
        return True
    word = before["word"]
    if word in _BEFORE_NUMBERS and following[0].isdigit():
        return False
    # "Yahoo! Japan" and "Yum! Brands" are as doubtful as "Norvane Corp. Chairman".
    exclaimed_name = stop["stop"] == "!" and word[0].isupper() and not stop["closing"]
    if not exclaimed_name and not (stop["stop"] == "." and is_abbreviation(word)):
        return True
    if word in _TITLES:
        return False
    # Inside a sentence, "Portland, Ore." would be followed by a comma.
    if before["comma"] and before["dotted"] in _STATES and not following[0].isdigit() and following != "(":
        return True
    if len(before["dotted"]) == 1:
        return following in _OPENERS  # "J. A. Holt" and "J. To" go on.
    if word in _LEGAL_FORMS and _NAME_AND_VERB.match(text, stop.start("next")):
        return bool(_OBJECT_NAME.match(text, nearby, stop.start()))
    is_initial = len(following) == 1 and text.startswith(".", stop.end())
    opens = following in _OPENERS_AFTER_STOP and not is_initial
    return opens or bool(_QUOTED_SPEECH.match(text, stop.start("next")))


_LINE = regex.compile(r"\S(?:[^\n]*\S)?")
_BULLET = regex.compile(r"(?P<certain>[•▪◦‣●■])|(?:[-*–]|\(?\d{1,2}[.)])\s")
_CAPITAL_FIRST = regex.compile(r"[\"“‘']?[\p{Lu}\d]")
_OPEN_END = regex.compile(
    r"(?r)(?:[-–—,;:&/(\[“\p{Sc}]|['’]s|\m\L<words>|\m\L<titles>\.|\m\p{Lu}\.|\m\p{Ll}+ed)",
    words="A An The a about after against an and are as at be been before between but by for from had has have her his "
    "in including into is its near of on or our over said says than that the their to told under was were when where "
    "which while who whose will with".split(),
    titles=_TITLES,
)
_FIELD_SEPARATOR = regex.compile(r"[,:\t|(]| [-–—] ")


class _Line(NamedTuple):
    """A line that is not blank, without the white space around it.

    Attributes:
        start: Its first character.
        text: Its words up to the first stop that ends a sentence.
        stops: Whether it has such a stop.
        ends_paragraph: Whether a blank line or the text's end follows.
    """

    start: int
    text: str
    stops: bool
    ends_paragraph: bool

    @property
    def may_stand_alone(self) -> bool:
        """Whether it begins and ends as a heading or an item of a list does."""
        begins = _CAPITAL_FIRST.match(self.text) or _BULLET.match(self.text)
        return bool(begins) and not self.stops and not _OPEN_END.match(self.text)

    @property
    def may_be_item(self) -> bool:
        """Whether it is a name or title, perhaps with a short remark. Many commas make it a wrapped enumeration."""
        name = _FIELD_SEPARATOR.split(self.text, maxsplit=1)[0] if len(self.text) <= 60 else self.text
        return self.may_stand_alone and _is_title_case(name) and self.text.count(",") <= 3


def _is_title_case(words: str) -> bool:
    return not any(word.islower() and len(word) > 4 for word in words.split())


def _starts_after_lines(text: str, starts: Sequence[int]) -> Iterator[int]:
    """The lines that follow a heading or an item of a list. Other line breaks may be those of hard-wrapped prose.

    Args:
        starts: The sentence starts that stops and blank lines give.
    """
    lines = _split_lines(text, starts)
    known = set(starts)
    opens_sentence, in_list = True, False
    for index, (line, following) in enumerate(pairwise(lines)):
        bullet = _BULLET.match(following.text)
        if line.ends_paragraph:
            ends = in_list = False
        elif bullet and (bullet["certain"] or _BULLET.match(line.text)):
            ends = in_list = True
        elif opens_sentence and line.may_stand_alone and (bullet or _CAPITAL_FIRST.match(following.text)):
            in_list = _is_list(lines[index : index + 4], in_list)
            ends = in_list or _is_heading(lines[index : index + 3])
        else:
            ends = in_list = False
        if ends:
            yield following.start
        opens_sentence = ends or following.start in known or line.text.endswith(":")


def _split_lines(text: str, starts: Sequence[int]) -> list[_Line]:
    spans = [match.span() for match in _LINE.finditer(text)]
    lines = []
    for (start, end), (next_start, _) in pairwise([*spans, (len(text), 0)]):
        index = bisect_right(starts, start)
        next_sentence = starts[index] if index < len(starts) else len(text)
        words = text[start : min(end, next_sentence)].rstrip()
        ends_paragraph = next_start == len(text) or text.count("\n", end, next_start) > 1
        if ends_paragraph and next_sentence >= end:
            stops = words.rstrip("\"”’')").endswith((".", "!", "?"))
        else:
            stops = next_sentence <= next_start
        lines.append(_Line(start, words, stops, ends_paragraph))
    return lines


def _is_list(lines: Sequence[_Line], continued: bool) -> bool:
    """Whether the first of up to four lines is an item of a list, which the lines before them have `continued`."""
    first, second, *rest = lines
    # Prose does not start line after line with a capital, nor end without a stop.
    for count, line in enumerate(lines, 1):
        if not line.may_stand_alone or line.text.count(",") > 1:
            break
        if line.ends_paragraph or count == 4:
            if count + continued > 2:
                return True
            break
    if not first.may_be_item:
        return False
    if continued or not second.may_be_item:
        return continued
    if not second.ends_paragraph and rest[0].may_be_item:
        return True
    # Two lines may be one wrapped title, unless they have one pattern: "Mira Holt, Chair" and "Tomas Berg, CEO".
    one, other = (_FIELD_SEPARATOR.findall(line.text) for line in (first, second))
    return second.ends_paragraph and bool(one) and one == other


def _is_heading(lines: Sequence[_Line]) -> bool:
    """Whether the first of two or three lines was ended on purpose, and not for lack of room."""
    first, second, *rest = lines
    next_word = second.text.split(maxsplit=1)[0]
    # The second line may be a short one too, such as a byline.
    width = max(len(second.text), 0 if second.stops or second.ends_paragraph else len(rest[0].text))
    if " " in first.text and not any(word.islower() for word in first.text.split()):
        width = max(width, _NARROWEST_WRAP)
    # Lines of equal width differ in their number of letters, hence the margin.
    if len(first.text) + len(next_word) < 0.75 * width or len(first.text) > _WIDEST_WRAP:
        return True
    # A story often opens with a name from its headline.
    return len(next_word) > 3 and next_word in first.text.split() and _is_title_case(first.text)


_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
# Without their signs, "C++", "F#" and "Disney+" name something else.
_NAME_SIGN = r"(?=[+#])(?:(?<=\p{L})\+\+(?![\p{L}+])|(?<=\m\p{L})#(?![\w#])|(?<=\m\p{Lu}\p{L}{2,20})\+(?![\w+/]))"
# The repeats are bounded so that an endless word or pile of marks still fits in a window.
_UNIT = regex.compile(
    rf"{_LETTER}[{_LETTER}\p{{M}}\u00ad\u200c]{{0,47}}(?:{_NAME_SIGN})?"
    r"|[^\s\p{Cc}\p{Cf}](?:[\p{M}\p{Emoji_Modifier}]|\u200d\S){0,11}",
    regex.VERSION1,
)
# Prose has spaces around the stops of an ellipsis, and many people type one before a colon.
_SPACED_MARK = regex.compile(r"\s(?:[,)]|'s|(?<!\.\s)\.(?!\s\.))(?!\S)")
_SPACED_COLON = regex.compile(r"\s[;:](?!\S)")
_JOINED_MARK = regex.compile(r"\w(?:[,;:)]|'s)(?!\S)")


class Units(NamedTuple):
    """The character offsets of a text's units: words, punctuation marks, and characters of unspaced scripts."""

    starts: Sequence[int]
    ends: Sequence[int]

    def covering(self, start: int, end: int) -> tuple[int, int]:
        """The first and last unit that the characters touch. The last lies before the first if they touch none."""
        return bisect_right(self.ends, start), bisect_left(self.starts, end) - 1


def split_units(text: str) -> Units:
    # A list of numbers would take ten times the memory of an array, and a long text has millions of units.
    offsets = array("i", chain.from_iterable(map(regex.Match.span, _UNIT.finditer(text))))
    return Units(offsets[::2], offsets[1::2])


def find_sentences(text: str, units: Units) -> list[int]:
    """The first unit of each sentence, then the number of units."""
    return sorted({len(units.starts), *(bisect_left(units.starts, start) for start in sentence_starts(text))})


def signs_of_tokenising(text: str, units: Units, sentences: Sequence[int]) -> list[int]:
    """For each sentence, how many more of its marks stand apart ("Holt , 41 , left .") than on their word."""
    signs = []
    for first, after in pairwise(sentences):
        sentence = text[units.starts[first] : units.ends[after - 1]]
        spaced = len(_SPACED_MARK.findall(sentence))
        signs.append(spaced and spaced + len(_SPACED_COLON.findall(sentence)) - len(_JOINED_MARK.findall(sentence)))
    return signs


def is_tokenised(signs: Sequence[int]) -> bool:
    """Whether sentences with these `signs_of_tokenising` are surely tokenised. One stray space proves nothing."""
    return min(signs) > 0 and sum(signs) > 1


def respace(text: str, units: Units, sentences: Sequence[int] | None = None) -> tuple[str, Sequence[int]]:
    """Write the units with standard spacing, and give the offset of each in the new string.

    Many data sets are stored tokenised ("Holt , 41"), and many documents are hard-wrapped. The encoder should see
    the same pieces for those as for ordinary prose.

    The exception is a full stop that tokenising left on its word ("in Boise." beside "Holt , 41"). Annotations of
    such a text take the stop into the name. It is set apart, so that a model does not learn to do that everywhere.

    Args:
        sentences: The result of `find_sentences`, if the caller has it.
    """
    sentences = sentences or find_sentences(text, units)
    written, starts, length = StringIO(), array("i"), 0
    for (first, after), signs in zip(pairwise(sentences), signs_of_tokenising(text, units, sentences), strict=True):
        sentence = Units(units.starts[first:after], units.ends[first:after])
        for unit, spaced in _space_sentence(text, sentence, sets_stops_apart=signs > 0):
            starts.append(length + spaced)
            length += written.write(" " + unit if spaced else unit)
    return written.getvalue(), starts


def _space_sentence(text: str, units: Units, sets_stops_apart: bool) -> Iterator[tuple[str, bool]]:
    """Each unit of a sentence, and whether a space goes before it."""
    previous, previous_end, after_hyphen = "", -1, False
    for start, end in zip(*units, strict=True):
        unit = text[start:end]
        spaced = start != previous_end
        if not previous or (unit == "." and spaced and text[end : end + 1].isalpha()):  # The latter is ".NET".
            spaced = True
        elif unit == "." and sets_stops_apart and not spaced and not text[end : end + 1].strip():
            spaced = not (is_abbreviation(previous) or previous == unit)
        elif unit in ",.;:!?%)]":
            # A byte-level tokenizer makes one piece of ".,", which would hide where "Corp." ends.
            spaced = not ((previous[0].isalnum() and previous[-1] not in "+#") or previous == unit)
        elif spaced:
            wrapped_word = after_hyphen and text[previous_end] in "\r\n"
            possessive = unit in "'’" and text[end : end + 2].rstrip() == "s"
            spaced = not (previous in "([$" or wrapped_word or possessive)
        yield unit, spaced
        previous, after_hyphen, previous_end = unit, unit == "-" and start == previous_end, end


_LANGUAGE_NAMES = dict(
    pair.split(":")
    for pair in "af:Afrikaans ar:Arabic bg:Bulgarian bn:Bengali bs:Bosnian ca:Catalan cs:Czech cy:Welsh da:Danish "
    "de:German el:Greek en:English es:Spanish et:Estonian eu:Basque fa:Persian fi:Finnish fr:French ga:Irish "
    "he:Hebrew hi:Hindi hr:Croatian hu:Hungarian hy:Armenian id:Indonesian is:Icelandic it:Italian ja:Japanese "
    "ka:Georgian kk:Kazakh ko:Korean la:Latin lt:Lithuanian lv:Latvian mk:Macedonian ms:Malay nl:Dutch no:Norwegian "
    "pl:Polish pt:Portuguese ro:Romanian ru:Russian sk:Slovak sl:Slovenian sq:Albanian sr:Serbian sv:Swedish "
    "sw:Swahili ta:Tamil te:Telugu th:Thai tl:Tagalog tr:Turkish uk:Ukrainian ur:Urdu vi:Vietnamese zh:Chinese".split()
)
_NO_LANGUAGE = "zxx"
_ONLY_ENGLISH = regex.compile(
    r"\b(?:[Tt]he|and|with|that|from|this|which|where|[Hh]is|[Ss]he|were|have|(?:is|was) an?)\b"
)
# Addresses, handles and glosses in brackets say nothing of the language around them.
_NO_PROSE = regex.compile(r"(?<!\S)(?:[@#]|https?:|www\.)\S*|\([^()]*\)|[^\p{L}\p{M}'’]")
_UNCAPITALISED = regex.compile(r"(?<!\S)\p{Ll}[\p{Ll}\p{M}'’]*+|\p{Lo}[\p{Lo}\p{M}]*+")
_LATIN = regex.compile(r"\p{Latin}")
_OTHER_SCRIPT = regex.compile(r"[^\p{Latin}\p{Inherited}'’ ]")
_SAMPLES, _SAMPLE_LENGTH = 8, 300


def foreign_language(text: str, languages: Collection[str]) -> str | None:
    """The English name of the text's language, if that is surely none of `languages`, which are ISO 639-1 codes.

    The result is None for a short, mixed or doubtful text, and wherever py3langid is not installed.
    """
    passages = _sample_passages(text)
    sample = " ".join(passages)
    # Most English is settled here, and never waits for the library to load.
    if not languages or ("en" in languages and _is_plainly_english(sample)):
        return None
    prose = _prose_of(sample)
    # Names are at home in any language, "van der" included, so the other words have to be foreign too.
    common_words = _UNCAPITALISED.findall(prose)
    common = " ".join(common_words)
    only_names = sum(len(word) for word in common_words if len(word) > 3) < 0.08 * len(prose)
    if only_names or len(common.encode()) < 10 or len(split_units(prose).starts) < 5:
        return None
    # Either may be the surer one, since German gives its nouns capitals too.
    chances = _chance_of(languages, prose), _chance_of(languages, common)
    if max(chances) > 0.01 or chances[0] * chances[1] > 1e-6:
        return None
    sentences = [passage[a:b] for passage in passages for a, b in pairwise([*sentence_starts(passage), len(passage)])]
    familiar = [sentence for sentence in sentences if _chance_of(languages, _prose_of(sentence)) > 0.1]
    best, _ = _load_identifier().classify(prose)
    if best == _NO_LANGUAGE or sum(map(len, familiar)) > 0.15 * len(sample):
        return None
    return _LANGUAGE_NAMES.get(best, f"the language {best!r}")


def are_english(texts: Sequence[str]) -> bool:
    """Whether a data set is English, but for a few strays. Each of its texts may be too short to tell."""
    chosen = [" ".join(_sample_passages(text)) for text in texts[:: max(1, len(texts) // 200)]]
    odd = [text for text in chosen if not _is_plainly_english(text) and _chance_of(["en"], _prose_of(text)) < 0.05]
    prose = _prose_of(" ".join(odd))
    common = " ".join(_UNCAPITALISED.findall(prose))
    foreign = bool(common) and _chance_of(["en"], prose) < 0.02 and _chance_of(["en"], common) < 0.1
    return not foreign or sum(map(len, odd)) <= 0.2 * sum(map(len, chosen))


def _sample_passages(text: str) -> list[str]:
    """The text, or stretches from all over it if it is long."""
    if len(text) <= _SAMPLES * _SAMPLE_LENGTH:
        return [text]
    step = (len(text) - _SAMPLE_LENGTH) // (_SAMPLES - 1)
    return [text[start : start + _SAMPLE_LENGTH] for start in range(0, step * _SAMPLES, step)]


def _is_plainly_english(text: str) -> bool:
    return len(_ONLY_ENGLISH.findall(text)) * 120 > len(text)


def _prose_of(text: str) -> str:
    """The words that tell the language. Among Latin letters, a name in another script would outweigh them all."""
    prose = _NO_PROSE.sub(" ", text)
    if len(_LATIN.findall(prose)) > 2 * len(_OTHER_SCRIPT.findall(prose)):
        prose = _OTHER_SCRIPT.sub(" ", prose)
    return " ".join(prose.split())


def _chance_of(languages: Collection[str], prose: str) -> float:
    """How likely the words are in one of the languages. One that the library does not know is never ruled out."""
    identifier = _load_identifier()
    chances = dict(identifier.rank(prose)) if identifier else {}
    return sum(chances.get(language, 1.0) for language in languages)


@cache
def _load_identifier() -> Any:
    """py3langid's identifier, if it is installed. An import statement would make every checkpoint require it."""
    try:
        langid = import_module("py3langid.langid")
    except ImportError:
        return None
    identifier = langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE, norm_probs=True)
    # Its languages without a two-letter code are mostly close kin of others, with which a short text is confused.
    identifier.set_languages([code for code in identifier.labels if len(code) == 2 or code == _NO_LANGUAGE])
    return identifier
