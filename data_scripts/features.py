"""The column types of records in a `datasets.Dataset`."""

from datasets import Features, Json, List, Value

SPAN = {"text": Value("string"), "label": Value("string"), "start": Value("int32"), "end": Value("int32")}
_SCORE = {"score": Value("float64")}


def with_record_features(features: Features) -> Features:
    """Add the pipeline's columns. `Dataset.map` cannot infer them when its first rows have no relation."""
    mentions = List(SPAN | _SCORE | {"referent": Value("int32")})
    relation = {"head": SPAN, "label": Value("string"), "tail": SPAN, **_SCORE, "status": Value("string")}
    relation |= {"qualifiers": Json(), "head_reference": SPAN, "tail_reference": SPAN}
    own = {"references": mentions, "error": Value("string"), **features}
    return Features({**own, "entities": mentions, "relations": List(relation)})
