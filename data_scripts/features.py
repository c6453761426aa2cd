"""The column types of records in a `datasets.Dataset`."""

from datasets import Features, List, Value

SPAN = {"text": Value("string"), "label": Value("string"), "start": Value("int32"), "end": Value("int32")}
_SCORE = {"score": Value("float64")}


def with_record_features(features: Features) -> Features:
    """Add the pipeline's columns. `Dataset.map` cannot infer them when its first rows have no relation."""
    relation = {"head": SPAN, "label": Value("string"), "tail": SPAN}
    return Features({**features, "entities": List(SPAN | _SCORE), "relations": List(relation | _SCORE)})
