"""Teaches the linker which mention a reference stands for. It learns on the finished encoder, which stays as it is."""

import random
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from tqdm import tqdm

from mrc_ere.decoding_mrc_ere import place_entities, spans_in
from mrc_ere.modeling_mrc_ere import MrcEreModel
from mrc_ere.readers_mrc_ere import PreparedQuestions
from mrc_ere.records_mrc_ere import FoundEntity, Record, Span
from mrc_ere.references_mrc_ere import Candidates, find_candidates, number_names
from mrc_ere.runtime_mrc_ere import choose_encoder, fastest_precision
from mrc_ere.windows_mrc_ere import batch_by_length, pad_rows

_EPOCHS = 5
_FEWEST_STEPS = 100
_TEXTS_PER_STEP = 16
_LEARNING_RATE = 1e-3
_RECORDS_PER_GROUP = 64


class LinkingExample(NamedTuple):
    """One text's mentions, with the references whose referent is annotated.

    Attributes:
        vectors: The encoder's, shape (mentions, 2 * hidden_size).
        right: For each reference, 1 for each right choice. The first choice is "none of the candidates".
    """

    vectors: Tensor
    candidates: list[Candidates]
    right: list[list[int]]


def train_linker(model: MrcEreModel, records: Sequence[Record], seed: int = 0, precision: str | None = None) -> None:
    """Train the model's linker, if it has one, on the records whose references have a `referent`."""
    if model.linker is not None:
        fit_linker(model, list(read_examples(model, records, precision)), seed)


def fit_linker(model: MrcEreModel, examples: Sequence[LinkingExample], seed: int = 0) -> None:
    """loss = -log of the summed probability of a reference's right candidates (Lee et al., 2017)."""
    assert model.linker is not None
    if not examples:
        return
    draw, steps = random.Random(seed), max(_FEWEST_STEPS, _EPOCHS * len(examples) // _TEXTS_PER_STEP)
    optimizer = torch.optim.AdamW(model.linker.train().parameters(), _LEARNING_RATE, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, steps, pct_start=0.1)
    for _ in tqdm(range(steps), "Learning links", delay=2, disable=None):
        batch = _join(draw.sample(examples, min(len(examples), _TEXTS_PER_STEP)))
        chances = model.score_candidates(
            model.linker.describe(batch.vectors.to(model.device).float()), batch.candidates
        )
        is_wrong = torch.from_numpy(pad_rows(batch.right, 0) == 0).to(model.device)
        (-chances.masked_fill(is_wrong, -torch.inf).logsumexp(dim=1).mean()).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    model.linker.eval()
    model.edition += 1


def _join(examples: Iterable[LinkingExample]) -> LinkingExample:
    vectors, candidates, right, shift = [], [], [], 0
    for example in examples:
        candidates += [
            Candidates(own.reference + shift, [index + shift for index in own.mentions], own.clues)
            for own in example.candidates
        ]
        vectors.append(example.vectors)
        right += example.right
        shift += len(example.vectors)
    return LinkingExample(torch.cat(vectors), candidates, right)


@torch.no_grad()
def read_examples(model: MrcEreModel, records: Sequence[Record], precision: str | None) -> Iterator[LinkingExample]:
    linked = [r for r in records if any(mention.get("referent") is not None for mention in r.get("references") or ())]
    linked = list({record["text"]: record for record in linked}.values())
    encode = choose_encoder(model.eval().encoder, model.window_builder, precision or fastest_precision(model.device))[1]
    prepared = model.prepare(model.questionnaire, encode)
    for start in tqdm(range(0, len(linked), _RECORDS_PER_GROUP), "Reading for links", delay=2, disable=None):
        yield from _read_group(model, prepared, linked[start : start + _RECORDS_PER_GROUP])


def _read_group(model: MrcEreModel, prepared: PreparedQuestions, records: list[Record]) -> Iterator[LinkingExample]:
    """Several texts are read together, so that their windows fill batches."""
    annotated = [
        {Span.of(m): m for m in (*r["entities"], *r["references"]) if m["label"] in model.questionnaire.referable}
        for r in records
    ]
    ordered = [sorted(spans) for spans in annotated]
    cut = [model.window_builder.windows(record["text"]) for record in records]
    places = [(number, window) for number, windows in enumerate(cut) for window in windows]
    vectors: list[dict[Span, Tensor]] = [{} for _ in records]
    for indices in batch_by_length([len(window.piece_ids) for _, window in places], prepared.pieces_per_pass):
        numbers, windows = zip(*(places[index] for index in indices), strict=True)
        inside = [list(map(FoundEntity, spans_in(w, ordered[n]))) for n, w in zip(numbers, windows, strict=True)]
        if placed := place_entities(windows, inside, model.questionnaire.types):
            read = model.reader.encoder_vectors(prepared, windows, None, [mention for mention, _ in placed])
            for (mention, entity), vector in zip(placed, read.half().cpu(), strict=True):
                vectors[numbers[mention.row]][entity.span] = vector

    for record, gold, own_windows, own in zip(records, annotated, cut, vectors, strict=True):
        references = set(map(Span.of, record["references"]))
        mentions = [FoundEntity(span, is_reference=span in references) for span in sorted(own)]
        # The clues come from the names as extraction would merge them.
        number_names(record["text"], mentions)
        referents = [gold[mention.span].get("referent") for mention in mentions]
        found = find_candidates(record["text"], mentions, [window.owned.start for window in own_windows])
        # A reference without a referent is neither a right candidate nor a wrong one.
        unknown = {i for i, mention in enumerate(mentions) if mention.is_reference and referents[i] is None}
        known = (_without(one, unknown) for one in found if one.reference not in unknown)
        if candidates := [one for one in known if one.mentions]:
            right = [[int(referents[i] == referents[one.reference]) for i in one.mentions] for one in candidates]
            stacked = torch.stack([own[mention.span] for mention in mentions])
            yield LinkingExample(stacked, candidates, [[int(not any(row)), *row] for row in right])


def _without(candidates: Candidates, unknown: set[int]) -> Candidates:
    kept = [place for place, index in enumerate(candidates.mentions) if index not in unknown]
    return Candidates(candidates.reference, [candidates.mentions[p] for p in kept], [candidates.clues[p] for p in kept])
