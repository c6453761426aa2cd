"""`MrcEreModel`: an encoder, a reader and the relation predictor, trained together."""

import os
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, pad, softplus
from transformers import AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import ModelOutput, cached_file, logging

from .card_mrc_ere import push_model
from .configuration_mrc_ere import MrcEreConfig
from .decoding_mrc_ere import NUM_TAGS, OUTSIDE, UNKNOWN, Mention
from .layers_mrc_ere import (
    ContextFusion,
    FollowUpScorer,
    LabelMatcher,
    Linker,
    QuestionPredictor,
    RowPredictor,
    WordingEmbedder,
)
from .pipeline_mrc_ere import RelationExtractionPipeline
from .questions_mrc_ere import NO_HEAD, Ask, Drill, Example, Pair, Questionnaire
from .readers_mrc_ere import Encode, OnceReader, PerQuestionReader, PreparedQuestions, Reader, Reading, SelectionReader
from .records_mrc_ere import InputError
from .references_mrc_ere import CLUE_COUNT, Candidates
from .runtime_mrc_ere import run_encoder
from .schema_mrc_ere import Schema
from .windows_mrc_ere import Window, WindowBuilder, pad_rows

# All wordings of the largest schema at once would take gigabytes.
_WORDINGS_PER_BATCH = 256
_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "revision", "subfolder", "token")
# These accept any pattern of attention, and the position of each piece.
_TAKE_LABELS_BESIDE = ("bert", "camembert", "electra", "roberta", "xlm-roberta")


@dataclass
class MrcEreOutput(ModelOutput):
    loss: Tensor | None = None
    entity_loss: Tensor | None = None
    predictor_loss: Tensor | None = None
    tail_loss: Tensor | None = None
    follow_up_loss: Tensor | None = None
    drill_loss: Tensor | None = None
    match_loss: Tensor | None = None


class FollowUpAnswer(NamedTuple):
    """The logits of the choices for a pair's qualifier, which are None and mentions, or else for its status."""

    pair: int
    qualifier: str | None
    choices: list[Any]
    logits: Tensor


class MrcEreModel(PreTrainedModel):
    """Extracts entities and relations by asking questions. `forward` gives the loss; the pipeline extracts.

    By default no weight belongs to a label, so `set_schema` can move a trained model to other labels. The model
    carries its tokenizer, and saves and loads it with the weights.
    """

    config_class = MrcEreConfig
    base_model_prefix = "mrc_ere"
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    _auto_class = "AutoModel"
    # A `dtype` given at loading then applies to the encoder alone.
    _keep_in_fp32_modules_strict = (
        "questions",
        "reader",
        "new_label_reader",
        "matcher",
        "predictor",
        "window_predictor",
        "follow_ups",
        "linker",
    )

    def __init__(self, config: MrcEreConfig, encoder: PreTrainedModel | None = None) -> None:
        if encoder is not None:
            # A config hands its attention setting down, and an unset one would undo the encoder's choice.
            config._attn_implementation = encoder.config._attn_implementation
            config.encoder_config = encoder.config
        super().__init__(config)
        self.encoder = encoder or AutoModel.from_config(config.encoder_config, trust_remote_code=False)
        # A pooler would get no gradient, which distributed training refuses.
        if hasattr(self.encoder, "pooler"):
            self.encoder.pooler = None
        self.questions = WordingEmbedder(self.get_input_embeddings().embedding_dim, config.head_size)
        self.reader: Reader = _new_reader(config.reader, config)
        self.new_label_reader: Reader | None = None
        self.matcher: LabelMatcher | None = None
        self.set_new_labels(config.answers_new_labels)
        kind, size = RowPredictor if config.label_rows else QuestionPredictor, config.head_size
        local = config.order == "relation_middle" and config.predictor != "none"
        whole = config.order == "relation_first" or config.predictor == "local_and_global"
        self.predictor: nn.Module | None = kind(size, size) if local else None
        self.window_predictor: nn.Module | None = kind(config.encoder_config.hidden_size, size) if whole else None
        self.follow_ups: FollowUpScorer | None = None
        self.linker: Linker | None = None
        # Counts the changes to weights and labels, so that a pipeline knows when what it prepared is out of date.
        self.edition = 0
        self.register_load_state_dict_post_hook(_count_edition)
        self.set_schema(Schema.parse(config.schema))
        self.post_init()

    @classmethod
    def from_encoder(cls, name_or_path: str, schema: Schema, **settings: Any) -> "MrcEreModel":
        """Start an untrained model on a pretrained encoder. `settings` go to `MrcEreConfig`."""
        encoder = load_encoder(name_or_path)
        # A local folder's path says nothing to others, and would end up in the model card.
        name = Path(name_or_path).resolve().name if Path(name_or_path).is_dir() else name_or_path
        encoder.config.name_or_path = name
        config = MrcEreConfig(base_encoder=name, schema=schema.to_dict(), **settings)
        model = cls(config, encoder)
        model.set_tokenizer(AutoTokenizer.from_pretrained(name_or_path))
        return model

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        name_or_path = pretrained_model_name_or_path
        loaded = super().from_pretrained(name_or_path, *args, **kwargs)
        model = loaded[0] if kwargs.get("output_loading_info") else loaded
        hub_options = {name: kwargs[name] for name in _HUB_OPTIONS if name in kwargs}
        # Without this file, Transformers would guess a tokenizer from the encoder's type, and may guess wrong.
        cached_file(name_or_path, "tokenizer_config.json", **hub_options)
        model.set_tokenizer(
            AutoTokenizer.from_pretrained(
                name_or_path, config=model.config.encoder_config, trust_remote_code=False, **hub_options
            )
        )
        return loaded

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        super().save_pretrained(save_directory, *args, **kwargs)
        if kwargs.get("is_main_process", True):
            self.tokenizer.save_pretrained(save_directory)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Upload the weights, code, tokenizer and a generated model card. See `push_model` for the options."""
        return push_model(RelationExtractionPipeline(self, device=self.device, precision="fp32"), repo_id, **options)

    def set_tokenizer(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self.tokenizer = tokenizer
        self.window_builder = WindowBuilder(tokenizer, self.config)

    def set_schema(self, schema: Schema) -> None:
        self.config.schema = schema.to_dict()
        self.questionnaire = Questionnaire(schema, self.config.both_directions, self.config.wider_types)
        if not self.questionnaire.entity_topics:
            raise InputError("the schema has no entity type and no relation, so there is nothing to ask")
        for predictor in self.predictor, self.window_predictor:
            if isinstance(predictor, RowPredictor):
                predictor.adopt(self.questionnaire)
        size, hidden_size = self.config.head_size, self.config.encoder_config.hidden_size
        if not self.questionnaire.follow_up_topics:
            self.follow_ups = None
        elif self.follow_ups is None:
            self.follow_ups = FollowUpScorer(size, self.config.head_dropout).apply(self._init_weights)
        if not self.questionnaire.referable:
            self.linker = None
        elif self.linker is None:
            self.linker = Linker(hidden_size, size, CLUE_COUNT).apply(self._init_weights)
        self.edition += 1

    def set_new_labels(self, answered: bool) -> None:
        """Add or drop the layers that a once model needs for labels that it was not trained on."""
        config = self.config
        config.answers_new_labels = answered
        if not config.reads_labels_beside:
            self.matcher = None
        elif config.encoder_config.model_type not in _TAKE_LABELS_BESIDE:
            raise InputError(f"new labels beside the text need an encoder of type {', '.join(_TAKE_LABELS_BESIDE)}")
        elif self.matcher is None:
            sizes = config.encoder_config.hidden_size, config.head_size
            self.matcher = LabelMatcher(*sizes, config.head_dropout).apply(self._init_weights)
        if not (answered and config.reader == "once") or self.matcher:
            self.new_label_reader = None
        elif self.new_label_reader is None:
            self.new_label_reader = _new_reader("per_question", self.config).apply(self._init_weights)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.get_input_embeddings()

    def _init_weights(self, module: nn.Module) -> None:
        # Transformers' default, a deviation of 0.02, suits deep stacks; these shallow products barely learn from it.
        if isinstance(module, nn.Linear | nn.Conv1d | nn.RNNBase | nn.LayerNorm):
            module.reset_parameters()
        elif isinstance(module, nn.Embedding):
            nn.init.normal_(module.weight, std=0.3)
        if isinstance(module, nn.Linear) and module.out_features == NUM_TAGS:
            # Nearly every tag is O. Starting there spares the first steps.
            nn.init.zeros_(module.bias)
            module.bias.data[OUTSIDE] = 4.0

    def prepare(self, questionnaire: Questionnaire, encode: Encode | None = None) -> PreparedQuestions:
        """Encode a questionnaire's wordings. `encode` runs the encoder, by default this model's own."""
        wordings = [
            self.window_builder.question_ids(wording.replace("{head}", "X")) for wording in questionnaire.wordings
        ]
        parts = []
        for start in range(0, len(wordings), _WORDINGS_PER_BATCH):
            ids = torch.from_numpy(pad_rows(wordings[start : start + _WORDINGS_PER_BATCH], -1)).to(self.device)
            parts.append(self.questions(self.get_input_embeddings()(ids.clamp(min=0)).detach().float(), ids >= 0))
        vectors = torch.cat(parts).float()
        if self.config.signatures:
            vectors = vectors + vectors.new_tensor(questionnaire.signatures(self.config.head_size))
        index = questionnaire.wording_index
        members = pad_rows([[index[wording] for wording in topic.wordings] for topic in questionnaire.topics], -1)
        present = torch.from_numpy(members >= 0).to(self.device)[..., None]
        topic_vectors = (vectors[members] * present).sum(dim=1) / present.sum(dim=1)
        if self.config.wider_types and questionnaire is self.questionnaire:
            # To the later turns, a narrower type looks like the one whose relations it has.
            types = questionnaire.types
            seen_as = [types.index(self.config.wider_types.get(str(label), label)) for label in types]
            topic_vectors = torch.cat([topic_vectors[seen_as], topic_vectors[len(types) :]])
        encode = encode or partial(run_encoder, self.encoder)
        embeddings = self.get_input_embeddings()
        return PreparedQuestions(questionnaire, self.window_builder, encode, vectors, topic_vectors, embeddings)

    def predict_relations(self, prepared: PreparedQuestions, reading: Reading, mentions: Sequence[Mention]) -> Tensor:
        """Logits for whether each topic has an answer for each mention, shape (mentions, topics)."""
        table = prepared.tensor(mentions)
        if self.predictor:
            return self.predictor(
                prepared.topic_vectors, self.reader.describe(reading.states, table), table[:, 3]
            ).float()
        return self._predict_for_windows(prepared, reading)[table[:, 0]]

    def _predict_for_windows(self, prepared: PreparedQuestions, reading: Reading) -> Tensor:
        """Logits for whether each topic has an answer in each window (UMT, equation 8), shape (windows, topics)."""
        if not self.window_predictor:
            return reading.summaries.new_full((len(reading.summaries), len(prepared.topic_vectors)), torch.inf)
        untyped = prepared.tensor([prepared.questionnaire.types.index(None)] * len(reading.summaries))
        return self.window_predictor(prepared.topic_vectors, reading.summaries, untyped).float()

    def ask_follow_ups(
        self,
        prepared: PreparedQuestions,
        windows: Sequence[Window],
        states: Tensor,
        mentions: Sequence[Mention],
        pairs: Sequence[Pair],
    ) -> list[FollowUpAnswer]:
        """The fourth turn: each pair's status, and each of its qualifiers that some mention could answer."""
        assert self.follow_ups is not None
        questionnaire, topics = prepared.questionnaire, prepared.topic_vectors
        rows = [pair.head.row for pair in pairs]
        logits = self.follow_ups(
            self.reader.unit_vectors(prepared, states, mentions)[rows],
            prepared.tensor([len(windows[row]) for row in rows]),
            prepared.tensor([(pair.head.first, pair.head.last, pair.tail.first, pair.tail.last) for pair in pairs]),
            topics[[questionnaire.relation_topics[pair.label] for pair in pairs]],
            topics[list(questionnaire.follow_up_topics.values())],
        )  # (pairs, follow-up topics, units)
        place = {wordings: number for number, wordings in enumerate(questionnaire.follow_up_topics)}
        answers = []
        for number, (pair, own) in enumerate(zip(pairs, logits.cpu(), strict=True)):
            relation = questionnaire.schema.relations[pair.label]
            if relation.statuses:
                # A status is as likely as the strongest sign of it anywhere in the window.
                signs = own[[place[status.questions] for status in relation.statuses.values()]].amax(dim=1)
                answers.append(FollowUpAnswer(number, None, list(relation.statuses), signs))
            for name, qualifier in relation.qualifiers.items():
                if choices := questionnaire.qualifier_choices(pair, name, mentions):
                    fit = own[place[qualifier.questions], [mention.first for mention in choices]]
                    answers.append(FollowUpAnswer(number, name, [None, *choices], pad(fit, (1, 0))))
        return answers

    def score_candidates(self, vectors: Tensor, candidates: Sequence[Candidates]) -> Tensor:
        """The linker's log-probabilities for mentions with these `vectors`, shape (references, 1 + candidates)."""
        assert self.linker is not None
        mentions = pad_rows([own.mentions for own in candidates], -1)
        clues = np.zeros((*mentions.shape, len(candidates[0].clues[0])), dtype=np.int64)
        clues[mentions >= 0] = [row for own in candidates for row in own.clues]
        arrays = np.array([own.reference for own in candidates]), mentions, clues
        return self.linker(vectors, *(torch.from_numpy(array).to(vectors.device) for array in arrays))

    def forward(
        self, examples: Sequence[Example], drills: Sequence[Drill] = (), encode: Encode | None = None
    ) -> MrcEreOutput:
        """The joint loss of MRC4ERE++ (equation 7) and UMT (equation 12), for gold heads.

        loss = entity tags' cross-entropy + predictors' binary cross-entropy + tail tags' cross-entropy, each summed
        over a window and averaged over the batch. In training mode each question is put in one wording drawn at
        random, and only some of the questions without an answer are put. Drills add their tags' cross-entropy,
        follow-up questions that of their choices, and matches that of their tags and pairs. The linker is trained
        afterwards, on the finished encoder. `encode` is as in `prepare`.
        """
        self.edition += 1
        prepared = self.prepare(self.questionnaire, encode)
        windows = [example.window for example in examples]
        mentions: list[Mention] = []
        entity_tags: dict[Ask, np.ndarray] = {}
        tail_tags: dict[Ask, np.ndarray] = {}
        for row, example in enumerate(examples):
            for topic in self.questionnaire.entity_topics:
                entity_tags[self._draw_ask(row, topic, NO_HEAD)] = example.tags(topic, NO_HEAD)
            for topic, head in self._draw_tail_questions(example):
                tail_tags[self._draw_ask(row, topic, len(mentions) + head)] = example.tags(topic, head)
            mentions += [Mention(row, *mention) for mention in example.mentions]

        labels = [[self.window_builder.label_ids(match.label) for match in example.matches] for example in examples]
        logits, reading = self.reader.ask_entities(prepared, windows, list(entity_tags), labels)
        entity_loss = _tag_loss(logits, entity_tags)
        if tail_tags:
            logits = self.reader.ask_tails(prepared, windows, reading.states, mentions, list(tail_tags))
            # Asked from both sides, each relation is tagged twice.
            tail_loss = _tag_loss(logits, tail_tags) / (1 + self.config.both_directions)
            predictor_loss = self._predictor_loss(prepared, reading, mentions, tail_tags, examples)
        else:
            tail_loss = predictor_loss = entity_loss.new_zeros(())
        follow_up_loss = entity_loss.new_zeros(()) + self._follow_up_loss(prepared, reading, mentions, examples)
        drill_loss = self._drill_loss(prepared, drills) if drills else entity_loss.new_zeros(())
        match_loss = self._match_loss(prepared, reading, examples) if any(labels) else entity_loss.new_zeros(())
        if torch.distributed.is_initialized():
            # Every weight needs a gradient then, also one that this batch or these switches leave unused.
            heads = [weight.sum() for name, weight in self.named_parameters() if not name.startswith("encoder.")]
            tail_loss = tail_loss + 0 * torch.stack(heads).sum()
        losses = [
            loss / max(len(examples), len(drills))
            for loss in (entity_loss, predictor_loss, tail_loss, follow_up_loss, drill_loss, match_loss)
        ]
        return MrcEreOutput(torch.stack(losses).sum(), *losses)

    def _follow_up_loss(
        self, prepared: PreparedQuestions, reading: Reading, mentions: list[Mention], examples: Sequence[Example]
    ) -> Tensor | float:
        gold = [details.in_row(row) for row, example in enumerate(examples) for details in example.details]
        if not gold:
            return 0.0
        windows, pairs = [example.window for example in examples], [details.pair for details in gold]
        loss: Tensor | float = 0.0
        for answer in self.ask_follow_ups(prepared, windows, reading.states, mentions, pairs):
            details = gold[answer.pair]
            right = details.status if answer.qualifier is None else details.qualifiers.get(answer.qualifier, "unknown")
            if right in answer.choices:
                loss = loss - answer.logits.log_softmax(dim=0)[answer.choices.index(right)]
        return loss

    def _drill_loss(self, prepared: PreparedQuestions, drills: Sequence[Drill]) -> Tensor:
        tags = {Ask(row, 0, NO_HEAD, (drill.question,)): drill.tags() for row, drill in enumerate(drills)}
        reader = self.new_label_reader or self.reader
        return _tag_loss(reader.ask_entities(prepared, [drill.window for drill in drills], list(tags))[0], tags)

    def _match_loss(self, prepared: PreparedQuestions, reading: Reading, examples: Sequence[Example]) -> Tensor:
        assert self.matcher is not None and reading.encoded is not None
        pieces, _, alignment, labels = reading.encoded
        rows, count, width = len(examples), labels.shape[1], max(1, *(len(example.spans) for example in examples))
        spans, is_type = np.zeros((rows, width, 2), dtype=np.int64), np.zeros((rows, count), dtype=bool)
        tags, pairs = np.full((rows, count, alignment.shape[1]), UNKNOWN), np.full((rows, width, width, count), UNKNOWN)
        for row, example in enumerate(examples):
            spans[row, : len(example.spans)] = np.reshape(example.spans, (-1, 2))
            for number, match in enumerate(example.matches):
                is_type[row, number], tags[row, number, : len(match.tags)] = match.is_type, match.tags
                pairs[row, : len(match.pairs), : len(match.pairs), number] = match.pairs
        tag_logits = self.matcher.tag(pieces, alignment, labels, prepared.tensor(is_type)).flatten(0, 2)
        loss = cross_entropy(tag_logits, prepared.tensor(tags).flatten(), ignore_index=UNKNOWN, reduction="sum")
        logits = self.matcher.match(pieces, alignment, labels, prepared.tensor(spans))
        # Each fact should also outscore all that is false in its window: other labels, and the other direction.
        rivals = logits.masked_fill(prepared.tensor(pairs != 0), -1e4).logsumexp(dim=(1, 2, 3), keepdim=True)
        ranking = softplus(rivals - logits)[prepared.tensor(pairs == 1)].sum()
        return loss + ranking + _choice_loss(logits, pairs == 1, pairs == 0)

    def _draw_ask(self, row: int, topic: int, head: int) -> Ask:
        wordings = self.questionnaire.topics[topic].wordings
        return Ask(row, topic, head, (random.choice(wordings) if self.training else wordings[0],))

    def _draw_tail_questions(self, example: Example) -> list[tuple[int, int]]:
        questions = [question for question in example.answers if question[1] != NO_HEAD]
        unanswered = [question for question in questions if not example.answers[question]]
        if self.training and len(unanswered) > self.config.unanswered_questions:
            unanswered = random.sample(unanswered, self.config.unanswered_questions)
        return [question for question in questions if example.answers[question]] + unanswered

    def _predictor_loss(
        self,
        prepared: PreparedQuestions,
        reading: Reading,
        mentions: list[Mention],
        tags: dict[Ask, np.ndarray],
        examples: Sequence[Example],
    ) -> Tensor:
        fits = self.questionnaire.fits_head.T[[mention.type for mention in mentions]]  # (mentions, topics)
        answered = np.zeros_like(fits)
        for ask, ask_tags in tags.items():
            answered[ask.head, ask.topic] = ask_tags.max() > OUTSIDE
        rows = [mention.row for mention in mentions]
        complete = np.stack([example.annotated(fits.shape[1]) for example in examples])  # (windows, topics)
        loss = reading.summaries.new_zeros(())
        if self.predictor:
            known = fits & complete[rows]
            for row, example in enumerate(examples):
                for topic, head in example.unsure:
                    known[rows.index(row) + head, topic] = False
            loss = _choice_loss(self.predict_relations(prepared, reading, mentions), answered, known)
        if self.window_predictor:
            stated = np.zeros((len(examples), fits.shape[1]), dtype=bool)
            np.logical_or.at(stated, rows, answered)
            relations = self.questionnaire.fits_head.any(axis=1)
            loss = loss + _choice_loss(self._predict_for_windows(prepared, reading), stated, relations & complete)
        return loss


def _count_edition(model: MrcEreModel, keys: object) -> None:
    model.edition += 1


def _new_reader(kind: str, config: MrcEreConfig) -> Reader:
    readers: dict[str, type[Reader]] = {
        "once": OnceReader,
        "per_question": PerQuestionReader,
        "multi_head_selection": SelectionReader,
    }
    fusion = ContextFusion(config.encoder_config.hidden_size, config.fusion_size) if config.fusion_size else None
    return readers[kind](config, fusion)


def load_encoder(name_or_path: str, revision: str | None = None) -> PreTrainedModel:
    """A pretrained encoder in fp32, without Transformers' report on the task layers that it rightly leaves out."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        encoder, report = AutoModel.from_pretrained(
            name_or_path, revision=revision, dtype=torch.float32, output_loading_info=True
        )
    finally:
        logging.set_verbosity(verbosity)
    if encoder.config.is_encoder_decoder:
        raise InputError("it is an encoder-decoder model, and a plain encoder such as BERT is needed")
    if missing := [name for name in report["missing_keys"] if "pooler" not in name]:
        raise InputError(f"it lacks {len(missing)} of an encoder's weights, such as {missing[0]}")
    return encoder


def _tag_loss(logits: Tensor, tags: dict[Ask, np.ndarray]) -> Tensor:
    """The summed cross-entropy of logits (asks, 1, units, tags), over the units whose tags are known."""
    targets = torch.from_numpy(pad_rows(list(tags.values()), UNKNOWN)).to(logits.device)
    known_logits = logits[:, 0, : targets.shape[1]].float()
    return cross_entropy(known_logits.flatten(0, 1), targets.flatten(), ignore_index=UNKNOWN, reduction="sum")


def _choice_loss(logits: Tensor, answered: np.ndarray, known: np.ndarray) -> Tensor:
    """The summed binary cross-entropy of logits (subjects, topics), where there is an answer or known to be none."""
    targets, weights = (torch.from_numpy(mask).to(logits) for mask in (answered, answered | known))
    return binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")
