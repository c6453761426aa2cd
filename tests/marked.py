"""Records from marked text, as in "<Mira Holt|person> works for <Norvane|organization>.", for tests of the graph."""

import re

_TYPES = {"p": "person", "o": "organization", "l": "location", "d": "date", "r": "role", "n": "nationality"}


def marked(markup, *relations, **fields):
    """A type may be given by its first letter. A relation is (head, label, tail), counting mentions from 0, and may
    end with a dict of further fields."""
    text, spans = "", []
    for index, part in enumerate(re.split("<(.*?)>", markup)):
        if index % 2:
            part, label = part.split("|")
            spans.append({"text": part, "label": _TYPES.get(label, label), "start": len(text), "end": len(text + part)})
        text += part
    stated = [
        {"head": spans[head], "label": label, "tail": spans[tail], "score": 0.9, **dict(*more)}
        for head, label, tail, *more in relations
    ]
    return {**fields, "text": text, "entities": spans, "relations": stated}
