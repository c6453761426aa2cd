"""Everything about a model except its weights."""

from dataclasses import field
from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig

from .records_mrc_ere import InputError, require_choice

FORMAT_VERSION = 2
TASK = "relation-extraction"
CHOSEN_ON_VALIDATION = ("threshold", "score_scaling", "wording_weights", "validation_scores")


class MrcEreConfig(PreTrainedConfig):
    """Settings of an `MrcEreModel`.

    Args:
        encoder_config: The encoder's own config.
        base_encoder: The name of the pretrained encoder that training started from.
        base_encoder_revision: Its commit on the Hub, where the weights are stored only as updates to it.
        schema: The labels that the model was trained on, with their wordings.
        reader: "once" encodes a text one time; "per_question" encodes it with each question; "multi_head_selection"
            finds entities like "per_question", and scores their pairs without a question.
        fusion_size: The width of highway layers and a BiGRU on the encoder's output. 0 leaves them out.
        head_size: The width of the layers after the encoder.
        head_dropout: Their dropout rate.
        both_directions: Also ask each tail for its heads, and let both directions vote.
        vote: Wordings vote with their "probabilities", each with its best "tags" as in the papers, or only the
            "best" one answers.
        tails: Answers to relation questions are the "entities" found, or any "spans" as in the papers.
        order: In "relation_middle" each entity has its own likely relations. In "relation_first" the window does.
        predictor: "local" learns an entity's relations, "local_and_global" also the window's, and "none" asks all.
        label_rows: Whether the predictor has weights for each label, as in the papers, or reads question vectors.
        signatures: Whether each label adds a fixed code to its questions' vectors. See `Questionnaire.signatures`.
        predictor_threshold: A relation that the predictor scores below this is not asked.
        threshold: The lowest score of a returned relation. Training chooses it on the validation data.
        score_scaling: The slope and intercept, on log-odds, that make a relation's score its chance of being right.
        wording_weights: Each wording's weight in the vote; 1 if it is missing.
        unanswered_questions: In a training step, the most relation questions without an answer for one window.
        nested_entities: Whether entities of different types may overlap.
        whole_tokens: Whether, in a text that is already tokenised, entities consist of whole tokens.
        window_pieces: The most tokenizer pieces of text read at a time.
        window_sentences: The most sentences read at a time.
        answers_new_labels: Whether a schema given at extraction may hold labels or wordings not trained on.
        new_label_reader: How a model with the once reader reads those: all of them "beside" the text, in its one
            reading, or with a "per_question" reader on the same encoder.
        new_label_scaling: The `score_scaling` of new relations there.
        on_request: Relations that are returned only if a schema names them, such as inverses.
        types_on_request: The same for entity types. They get only the words that no other type takes.
        wider_types: For an entity type that was added to a trained model, the earlier type that holds it. It takes
            words from that type, and has its relations and references.
        implied_by: For a relation, the chains of relations from its head to its tail that make it needless to say.
            A "-" in front of one follows it backwards. They apply where no schema is given.
        languages: The ISO 639-1 codes of the languages that the model reads. If there are none, it reads any text.
        license: The licence for the model card to state.
        validation_scores: The strict scores on the validation data, for the model card.
        int8_cost: The relation F1, from 0 to 1, that int8 lost on the validation data, if that was measured.
        format_version: The version of the checkpoint's layout.
    """

    model_type = "mrc_ere"
    sub_configs: ClassVar[dict[str, type]] = {"encoder_config": AutoConfig}
    _auto_class = "AutoConfig"

    encoder_config: Any = None
    base_encoder: str = ""
    base_encoder_revision: str | None = None
    schema: dict[str, Any] = field(default_factory=dict)
    reader: str = "once"
    fusion_size: int = 0
    head_size: int = 256
    head_dropout: float = 0.1
    both_directions: bool = True
    vote: str = "probabilities"
    tails: str = "entities"
    order: str = "relation_middle"
    predictor: str = "local"
    label_rows: bool = False
    signatures: bool = False
    predictor_threshold: float = 0.02
    # What validation data usually chooses, for a model that had too little of it. Trained scores are too extreme.
    threshold: float = 0.3
    score_scaling: list[float] = field(default_factory=lambda: [0.4, 0.0])
    wording_weights: dict[str, float] = field(default_factory=dict)
    unanswered_questions: int = 48
    nested_entities: bool = False
    whole_tokens: bool = False
    window_pieces: int = 128
    window_sentences: int = 1
    answers_new_labels: bool = False
    new_label_reader: str = "per_question"
    new_label_scaling: list[float] = field(default_factory=lambda: [0.5, -0.85])
    on_request: list[str] = field(default_factory=list)
    types_on_request: list[str] = field(default_factory=list)
    wider_types: dict[str, str] = field(default_factory=dict)
    implied_by: dict[str, list[list[str]]] = field(default_factory=dict)
    languages: list[str] = field(default_factory=list)
    license: str | None = None
    validation_scores: dict[str, Any] = field(default_factory=dict)
    int8_cost: float | None = None
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if isinstance(self.encoder_config, dict):
            self.encoder_config = AutoConfig.for_model(**self.encoder_config)
        super().__post_init__(**kwargs)
        # Set here, so that Trainer checkpoints and re-saves keep the pipeline.
        self.custom_pipelines = {TASK: {"impl": "pipeline_mrc_ere.RelationExtractionPipeline", "pt": ["AutoModel"]}}
        self.check()
        # Each version only adds to the one before, so whatever has been read can be saved as the newest.
        self.format_version = FORMAT_VERSION

    @property
    def reads_labels_beside(self) -> bool:
        return self.answers_new_labels and self.reader == "once" and self.new_label_reader == "beside"

    def check(self) -> None:
        if self.format_version > FORMAT_VERSION:
            raise InputError(
                f"the checkpoint has format version {self.format_version}, and this mrc-ere reads up to "
                f"{FORMAT_VERSION}. Upgrade mrc-ere."
            )
        require_choice("reader", self.reader, ["once", "per_question", "multi_head_selection"])
        require_choice("vote", self.vote, ["probabilities", "tags", "best"])
        require_choice("order", self.order, ["relation_middle", "relation_first"])
        require_choice("predictor", self.predictor, ["local", "local_and_global", "none"])
        require_choice("tails", self.tails, ["entities", "spans"])
        require_choice("new_label_reader", self.new_label_reader, ["per_question", "beside"])
        if self.answers_new_labels and self.reader == "multi_head_selection":
            raise InputError("answers_new_labels needs a reader that asks questions")
        if self.order == "relation_first" and self.predictor == "none":
            raise InputError("the order relation_first needs a predictor")
        if self.window_pieces < 1 or self.window_sentences < 1:
            raise InputError("window_pieces and window_sentences must be at least 1")
