"""Teaches the linker which mention a reference stands for. It learns on the finished encoder, which stays as it is."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, count, islice
from operator import add
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad, softplus
from tqdm import tqdm

from mrc_ere.decoding_mrc_ere import place_entities, spans_in
from mrc_ere.modeling_mrc_ere import MrcEreModel
from mrc_ere.readers_mrc_ere import PreparedQuestions
from mrc_ere.records_mrc_ere import FoundEntity, Record, Span
from mrc_ere.references_mrc_ere import Candidates, find_candidates, number_names
from mrc_ere.runtime_mrc_ere import choose_encoder, fastest_precision
from mrc_ere.windows_mrc_ere import batch_by_length, pad_rows

from .dropout import use_cheap_dropout

_EPOCHS = 10
_FEWEST_STEPS = 100
_EXAMPLES_PER_STEP = 16
_LEARNING_RATE = 2e-3
_WEIGHT_DECAY = 0.3
_RECORDS_PER_GROUP = 64
# Following chains of references costs the square of their number, so a long text makes several examples.
_REFERENCES_PER_EXAMPLE = 128
_SWAPS_PER_STEP = 64
_SWAP_WEIGHT = 0.6
_SWAP_MARGIN = 2.0
_UNKNOWN = -1


class LinkingExample(NamedTuple):
    """Some references of one text in reading order, and the mentions that they may stand for.

    Attributes:
        vectors: The encoder's, shape (mentions, 2 * hidden_size).
        referents: Each mention's as annotated, counted from 0, or `_UNKNOWN`.
        is_name: For each mention.
    """

    vectors: Tensor
    referents: Tensor
    is_name: Tensor
    candidates: list[Candidates]


def train_linker(model: MrcEreModel, records: Sequence[Record], seed: int = 0, precision: str | None = None) -> None:
    """Train the model's linker, if it has one, on the records whose references have a `referent`."""
    if model.linker is not None:
        fit_linker(model, list(read_examples(model, records, precision)), seed)


def fit_linker(model: MrcEreModel, examples: Sequence[LinkingExample], seed: int = 0) -> None:
    assert model.linker is not None
    if not examples:
        return
    use_cheap_dropout(model.linker)
    draw, steps = random.Random(seed), max(_FEWEST_STEPS, _EPOCHS * len(examples) // _EXAMPLES_PER_STEP)
    optimizer = torch.optim.AdamW(model.linker.train().parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, steps, pct_start=0.1)
    shuffled = chain.from_iterable(draw.sample(examples, len(examples)) for _ in count())
    for _ in tqdm(range(steps), "Learning links", delay=2, disable=None):
        batch = _join(islice(shuffled, min(len(examples), _EXAMPLES_PER_STEP)))
        score = partial(model.score_candidates, model.linker.describe(batch.vectors.to(model.device).float()))
        (_link_loss(score(batch.candidates).cpu(), batch) + _SWAP_WEIGHT * _swap_loss(score, batch, draw)).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    model.linker.eval()
    model.edition += 1


def _link_loss(log_chances: Tensor, batch: LinkingExample) -> Tensor:
    """-log of the chance of a right candidate (Lee et al., 2017), and -log of the chance of ending at a right name.

    The second follows chains of references as extraction does, so it also teaches those that are not annotated.
    """
    references = torch.tensor([own.reference for own in batch.candidates])
    # Padding points at the last mention, with no chance.
    mentions = torch.from_numpy(pad_rows([own.mentions for own in batch.candidates], -1))
    is_known = batch.referents[references] != _UNKNOWN
    is_same = batch.referents[references, None] == batch.referents

    # A reference without a referent is neither a right candidate nor a wrong one.
    is_judged = pad((batch.referents[mentions] != _UNKNOWN) & (mentions >= 0), (1, 0), value=True)
    is_right = is_same.gather(1, mentions % len(batch.referents)) & is_judged[:, 1:]
    is_right = torch.cat([~is_right.any(dim=1, keepdim=True), is_right], dim=1)
    right, judged = (log_chances.masked_fill(~kept, -torch.inf).logsumexp(dim=1) for kept in (is_right, is_judged))

    steps = torch.zeros(is_same.shape).scatter_add(1, mentions % len(batch.referents), log_chances[:, 1:].exp())
    # ends = steps to names + steps to references @ ends, and a step to a reference always leads backwards.
    ends = torch.linalg.solve_triangular(
        -steps[:, references], steps[:, batch.is_name], upper=False, unitriangular=True
    )
    to_right_names = (ends * is_same[:, batch.is_name]).sum(dim=1)
    ends_well = torch.where(to_right_names > 0, to_right_names, 1 - ends.sum(dim=1))
    return (judged - right - (ends_well.clamp(min=0) + 1e-4).log())[is_known].mean()


def _swap_loss(score: Callable[[list[Candidates]], Tensor], batch: LinkingExample, draw: random.Random) -> Tensor | int:
    """What a "she" stands for has to suit some other "she" better than it suits a "he", and the other way round.

    In real text the subject is nearly always the right choice, so links alone teach nothing of the sex of a name.
    """
    referents = batch.referents.tolist()
    pronouns = {sex: [own.reference for own in batch.candidates if own.sex == sex] for sex in (1, -1)}
    links = []
    for own in batch.candidates:
        if own.sex and referents[own.reference] != _UNKNOWN:
            right = [p for p, index in enumerate(own.mentions) if referents[index] == referents[own.reference]]
            links += [(own, draw.choice(right))] if right else []
    if not (links and all(pronouns.values())):
        return 0
    swapped = [
        Candidates(draw.choice(pronouns[sex]), [own.mentions[place]], [own.clues[place]])
        for own, place in draw.sample(links, min(len(links), _SWAPS_PER_STEP))
        for sex in (own.sex, -own.sex)
    ]
    suiting, clashing = score(swapped).diff().view(-1, 2).T
    return softplus(clashing - suiting + _SWAP_MARGIN).mean().cpu()


def _renumbered(candidates: Candidates, number: Callable[[int], int]) -> Candidates:
    return candidates._replace(reference=number(candidates.reference), mentions=list(map(number, candidates.mentions)))


def _join(examples: Iterable[LinkingExample]) -> LinkingExample:
    vectors, referents, is_name, candidates, shift = [], [], [], [], 0
    for example in examples:
        vectors.append(example.vectors)
        referents.append(torch.where(example.referents == _UNKNOWN, _UNKNOWN, example.referents + shift))
        is_name.append(example.is_name)
        candidates += [_renumbered(own, partial(add, shift)) for own in example.candidates]
        shift += len(example.vectors)
    return LinkingExample(torch.cat(vectors), torch.cat(referents), torch.cat(is_name), candidates)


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
        yield from _examples(mentions, referents, [own[mention.span] for mention in mentions], sorted(found))


def _examples(
    mentions: list[FoundEntity], referents: list[int | None], vectors: list[Tensor], found: list[Candidates]
) -> Iterator[LinkingExample]:
    for start in range(0, len(found), _REFERENCES_PER_EXAMPLE):
        run = found[start : start + _REFERENCES_PER_EXAMPLE]
        # No annotated reference leads through the later ones.
        while run and referents[run[-1].reference] is None:
            run.pop()
        if run:
            used = sorted({index for own in run for index in (own.reference, *own.mentions)})
            place = {index: number for number, index in enumerate(used)}
            # A name without a referent is a thing of its own.
            things = [referents[i] if mentions[i].is_reference or referents[i] is not None else (i,) for i in used]
            numbers = {thing: number for number, thing in enumerate(things)} | {None: _UNKNOWN}
            yield LinkingExample(
                torch.stack([vectors[index] for index in used]),
                torch.tensor([numbers[thing] for thing in things]),
                torch.tensor([not mentions[index].is_reference for index in used]),
                [_renumbered(own, place.__getitem__) for own in run],
            )
