"""Keeps Python's garbage collector from searching a large graph again and again while it grows."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Python makes a full pass after 10 passes over younger objects.
_PASSES_BETWEEN_FULL_ONES = 1000


@contextmanager
def fewer_collections() -> Iterator[None]:
    """A graph has no cycles to free. Young objects are still collected, since a model may be making the records."""
    young, middle, full = gc.get_threshold()
    # Another thread may have got here first, and then it restores the setting.
    if full >= _PASSES_BETWEEN_FULL_ONES:
        yield
        return
    gc.set_threshold(young, middle, _PASSES_BETWEEN_FULL_ONES)
    try:
        yield
    finally:
        gc.set_threshold(young, middle, full)
