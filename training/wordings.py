"""Has a sequence-to-sequence model reword each relation's question."""

import re
from collections.abc import Iterator
from dataclasses import replace

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, EncoderDecoderModel

from mrc_ere.questions_mrc_ere import UNTYPED_NAME
from mrc_ere.records_mrc_ere import InputError
from mrc_ere.schema_mrc_ere import RelationType, Schema
from mrc_ere.storage.checkpoints import loading_errors

# A generator copies everyday words better than braces, so these stand in for the slots.
_HEAD_STAND_INS = ("John", "Mary", "David")
_TYPE_STAND_IN = "thing"
_SEEDS = {"natural": "Find {tail_type} that {head} is {name}", "pseudo": "{head}; {name}; {tail_type}"}
_INSTRUCTION = "Write a question that means the same as: {question}"
_FILLERS = {"find", "that", "what", "which", "where", "when", "does", "whom", "whose", "head", "tail", "type"}
_CANDIDATES_PER_ROUND = 32
_ROUNDS = 12


class Paraphraser:
    """Any sequence-to-sequence model. `prompt` wraps the `{question}`, by default only for other makers' models."""

    def __init__(self, name_or_path: str, prompt: str | None = None) -> None:
        if prompt is not None and "{question}" not in prompt:
            raise InputError("the prompt needs {question}, where the seed goes")
        with loading_errors(name_or_path):
            self.model = AutoModelForSeq2SeqLM.from_pretrained(name_or_path, dtype="float32").eval()
            self.tokenizer = AutoTokenizer.from_pretrained(name_or_path)
        self.prompt = prompt or ("{question}" if isinstance(self.model, EncoderDecoderModel) else _INSTRUCTION)

    def __call__(self, question: str) -> Iterator[str]:
        """The likeliest paraphrases, then ever freer samples."""
        ids = self.tokenizer(self.prompt.replace("{question}", question), return_tensors="pt")["input_ids"]
        for attempt in range(_ROUNDS):
            sampling = {"do_sample": True, "num_beams": 1, "top_p": 0.95, "temperature": 0.7 + 0.05 * attempt}
            output = self.model.generate(
                ids,
                max_new_tokens=32,
                no_repeat_ngram_size=2,
                num_return_sequences=_CANDIDATES_PER_ROUND,
                **(sampling if attempt else {"do_sample": False, "num_beams": _CANDIDATES_PER_ROUND}),
            )
            yield from self.tokenizer.batch_decode(output, skip_special_tokens=True)


def generate_wordings(schema: Schema, paraphrase: Paraphraser, count: int, seeds: str) -> Schema:
    """Give each relation `count` generated wordings, none of which another relation has.

    Args:
        schema: Its entity types and reverse questions stay as they are.
        paraphrase: Gives the candidates for a question.
        count: How many wordings.
        seeds: UMT's "natural" or "pseudo" template, or each relation's first question in the "schema".
    """
    taken: set[str] = set()
    relations = {}
    for label, relation in schema.relations.items():
        seed = relation.questions[0] if seeds == "schema" else _SEEDS[seeds].replace("{name}", relation.name)
        wordings: list[str] = []
        for wording in _reword(seed, _tail_word(relation, schema), paraphrase):
            if (words := " ".join(re.findall(r"\w+", wording.casefold()))) not in taken:
                taken.add(words)
                wordings.append(wording)
                if len(wordings) == count:
                    break
        else:
            raise InputError(
                f"the generator found only {len(wordings)} of {count} wordings for {label!r} that keep the head "
                "and the topic. Ask for fewer, or try other --seeds or another --generator."
            )
        relations[label] = replace(relation, questions=tuple(wordings))
    return replace(schema, relations=relations)


def _tail_word(relation: RelationType, schema: Schema) -> str:
    if len(relation.tail) > 1:
        return _TYPE_STAND_IN
    return UNTYPED_NAME if relation.tail[0] is None else schema.entities[relation.tail[0]].name


def _reword(seed: str, tail_word: str, paraphrase: Paraphraser) -> Iterator[str]:
    """The paraphrases that name the head once and keep the start of a telling word, with the slots put back."""
    # Without that word, a generator drifts into questions such as "What will John do next?".
    stems = [word[:3] for word in re.findall("[a-z]{4,}", seed.lower()) if word not in _FILLERS]
    head = next((name for name in _HEAD_STAND_INS if name.lower() not in f"{seed} {tail_word}".lower()), "Xavier")
    for candidate in paraphrase(seed.replace("{head}", head).replace("{tail_type}", tail_word)):
        wording, heads = re.subn(_whole_word(head), "{head}", re.sub("[{}]", "", candidate))
        if heads == 1 and re.search(rf"(?i)\b({'|'.join(stems)})", wording.replace("{head}", "")):
            if "{tail_type}" in seed:
                wording = re.sub(_whole_word(tail_word), "{tail_type}", wording, count=1)
            wording = re.sub(r" (?=[?.,;])", "", " ".join(wording.split())).replace(" ' s ", "'s ")
            yield wording[0].upper() + wording[1:]


def _whole_word(word: str) -> str:
    # Only Latin letters continue a word, since Chinese leaves no space around a name.
    return rf"(?i)(?<![a-z{{]){re.escape(word)}(?![a-z}}])"
