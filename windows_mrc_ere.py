"""Turns texts and questions into the encoder's input."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from .configuration_mrc_ere import MrcEreConfig
from .records_mrc_ere import InputError
from .text_mrc_ere import Units, find_sentences, is_tokenised, respace, signs_of_tokenising, split_units

# The tokenizer needs over 100 bytes for each character, so it is given a passage at a time. A passage ends before a
# space, where a piece ends anyway, unless it has none.
_PASSAGE = re.compile(r".{1,20000}(?= |\Z)|.{20000}", re.DOTALL)
# For each window, the pieces of each label that is read beside it.
Labels = Sequence[Sequence[list[int]]]
FIRST_LABEL = 2


@dataclass(slots=True)
class Window:
    """A stretch of a text that the encoder reads at a time.

    Attributes:
        text: The whole text.
        units: The window's units, as offsets into `text`.
        piece_ids: The window's pieces, without special tokens.
        alignment: For each unit its first piece, its last piece, and which of its edges lie inside a piece
            (1 the start, 2 the end, 3 both), shape (units, 3).
        owned: The characters in which this window, and no neighbour, decides what starts an entity.
        whole_tokens: Whether an entity has to start and end at white space.
    """

    text: str
    units: Units
    piece_ids: Sequence[int]
    alignment: np.ndarray
    owned: range
    whole_tokens: bool = False

    def __len__(self) -> int:
        return len(self.alignment)

    def offsets(self, first: int, last: int) -> tuple[int, int]:
        return self.units.starts[first], self.units.ends[last]

    def quote(self, first: int, last: int) -> str:
        return self.text[self.units.starts[first] : self.units.ends[last]]


@dataclass
class _Template:
    """The special tokens and type ids that a tokenizer puts around one sequence or a pair."""

    ids: list[int]
    type_ids: list[int]
    sequences: list[int | None]

    def fill(self, *parts: Sequence[int]) -> tuple[list[int], list[int], int]:
        """The input ids, the type ids, and the position at which the last part starts."""
        ids: list[int] = []
        type_ids: list[int] = []
        start = 0
        for token, type_id, sequence in zip(self.ids, self.type_ids, self.sequences, strict=True):
            tokens = [token] if sequence is None else parts[sequence]
            start = start if sequence is None else len(ids)
            ids += tokens
            type_ids += [type_id] * len(tokens)
        return ids, type_ids, start


class WindowBuilder:
    """Cuts texts into windows and builds padded encoder inputs. Threads may share one."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, config: MrcEreConfig) -> None:
        if not getattr(tokenizer, "is_fast", False):
            raise InputError(f"the encoder needs a fast tokenizer, and {type(tokenizer).__name__} is none")
        self.config = config
        # A private copy: the caller's may truncate, and would read "[SEP]" in a text as a separator.
        self._tokenizer = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True
        self._pad_id = tokenizer.pad_token_id or 0
        self._unknown_id = tokenizer.unk_token_id or self._pad_id
        self._uses_type_ids = getattr(config.encoder_config, "type_vocab_size", 0) > 1

        one_piece = self._tokenizer.encode("a", add_special_tokens=False)
        one_piece.truncate(1)
        single, pair = self._tokenizer.post_process(one_piece), self._tokenizer.post_process(one_piece, one_piece)
        self._single, self._pair = _template(single), _template(pair)

        # RoBERTa and its kin spend two positions on an offset.
        positions = getattr(config.encoder_config, "max_position_embeddings", 514) - 2
        self._room = min(positions, tokenizer.model_max_length) - len(pair.ids) + 2
        self.max_window_pieces = self._room - min(64, self._room // 3)

    def windows(self, text: str, keep_whole: Iterable[tuple[int, int]] = ()) -> list[Window]:
        """Cover a text with windows. No sentence ends inside one of the character spans `keep_whole`."""
        units = split_units(text)
        if not units.starts:
            return []
        inside = {unit for first, last in (units.covering(*span) for span in keep_whole) for unit in range(first, last)}
        sentences = find_sentences(text, units)
        cuts = [start for start in sentences if start - 1 not in inside]
        piece_ids, alignment = self._align(text, units, sentences)
        # Every unit counts as a piece at least, so that a window's units are bounded too.
        sizes = np.maximum(1, np.diff(alignment[:, 1], prepend=-1))
        cumulative_size = np.append(0, sizes.cumsum()).data
        max_size = min(self.config.window_pieces, self.max_window_pieces)
        bounds = cut_windows(cuts, cumulative_size, max_size, self.config.window_sentences)
        seams = [0, *(units.starts[seam] for seam in find_seams(bounds)[1:-1]), len(text)]
        windows = [
            self._cut(text, units, piece_ids, alignment, slice(*bound), range(*seams[index : index + 2]))
            for index, bound in enumerate(bounds)
        ]
        if self.config.whole_tokens:
            signs = signs_of_tokenising(text, units, sentences)
            for window, (first, after) in zip(windows, bounds, strict=True):
                touched = slice(bisect_right(sentences, first) - 1, bisect_left(sentences, after))
                window.whole_tokens = is_tokenised(signs[touched])
        return windows

    def whole(self, text: str) -> Window:
        """Read the text of one window again, without cutting it."""
        units = split_units(text)
        return self._cut(text, units, *self._align(text, units), slice(None), range(len(text)))

    def count_pieces(self, text: str) -> int:
        units = split_units(text)
        return max(len(units.starts), len(self._align(text, units)[0])) if units.starts else 0

    def question_ids(self, question: str) -> list[int]:
        return self._tokenizer.encode(_without_surrogates(question), add_special_tokens=False).ids or [self._unknown_id]

    def label_ids(self, label: str) -> list[int]:
        """With a space in front, its first word has the pieces that it has inside a sentence."""
        return self.question_ids(f" {label}")

    def inputs(
        self,
        windows: Sequence[Window],
        questions: Sequence[list[int]] | None,
        device: torch.device,
        labels: Labels | None = None,
    ) -> tuple[dict[str, Tensor], Tensor]:
        """Pad the windows, each after its question or before its labels if there are any.

        A model that reads labels beside the text also gets `position_ids`, by which every label follows the text
        directly. Its `attention_mask` is 1 for the text, and counts on from `FIRST_LABEL` for the labels.

        Returns:
            The encoder's keyword arguments, each of shape (windows, pieces), and the units' alignment to those
            pieces, shape (windows, units, 3).
        """
        if questions is None:
            filled = [self._single.fill(window.piece_ids) for window in windows]
        else:
            filled = [
                self._pair.fill(_shorten(question, self._room - len(window.piece_ids)), window.piece_ids)
                for question, window in zip(questions, windows, strict=True)
            ]
        ids, type_ids, starts = zip(*filled, strict=True)
        parts, positions = [[1] * len(row) for row in ids], [list(range(len(row))) for row in ids]
        for row, own in enumerate(labels or ()):
            after_text = len(ids[row])
            for number, label in enumerate(own, FIRST_LABEL):
                ids[row].extend(label)
                type_ids[row].extend([0] * len(label))
                parts[row].extend([number] * len(label))
                positions[row].extend(range(after_text, after_text + len(label)))
        arrays = {"input_ids": pad_rows(ids, self._pad_id), "attention_mask": pad_rows(parts, 0)}
        if self.config.reads_labels_beside:
            arrays["position_ids"] = pad_rows(positions, 0).clip(max=self._room)
        if self._uses_type_ids:
            arrays["token_type_ids"] = pad_rows(type_ids, 0)
        alignment = np.zeros((len(windows), max(map(len, windows)), 3), dtype=np.int64)
        for row, (window, start) in enumerate(zip(windows, starts, strict=True)):
            alignment[row, : len(window)] = window.alignment + np.array([start, start, 0])
        tensors = {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
        return tensors, torch.from_numpy(alignment).to(device)

    def _align(self, text: str, units: Units, sentences: list[int] | None = None) -> tuple[Sequence[int], np.ndarray]:
        spaced, spaced_starts = respace(text, units, sentences)
        piece_ids, piece_starts, piece_ends = self._tokenise(spaced)
        starts = np.asarray(spaced_starts)
        ends = starts + np.subtract(units.ends, units.starts)
        # A unit that the tokenizer drops borrows a neighbour's piece.
        first = np.searchsorted(piece_ends, starts, side="right").clip(max=len(piece_ids) - 1)
        last = np.maximum(first, np.searchsorted(piece_starts, ends) - 1)
        shared = first[1:] == last[:-1]
        edges = np.append(False, shared) + 2 * np.append(shared, False)
        return piece_ids, np.stack([first, last, edges], axis=1, dtype=np.int32)

    def _tokenise(self, text: str) -> tuple[Sequence[int], np.ndarray, np.ndarray]:
        """The ids of the pieces, of which there is at least one, and the characters at which they start and end."""
        piece_ids, offsets = array("i"), []
        for passage in _PASSAGE.finditer(text):
            encoding = self._tokenizer.encode(_without_surrogates(passage[0]), add_special_tokens=False)
            piece_ids.extend(encoding.ids)
            offsets.append(np.fromiter(chain.from_iterable(encoding.offsets), np.int32) + passage.start())
        starts, ends = np.concatenate(offsets if piece_ids else [[0, 0]]).reshape(-1, 2).T
        return piece_ids or array("i", [self._unknown_id]), starts, ends

    def _cut(
        self, text: str, units: Units, piece_ids: Sequence[int], alignment: np.ndarray, part: slice, owned: range
    ) -> Window:
        alignment = alignment[part].copy()
        first, last = alignment[0, 0], alignment[-1, 1]
        # Only a single unit with more pieces than the encoder has positions meets this bound.
        piece_ids = piece_ids[first : min(last + 1, first + self._room - 1)]
        alignment[:, :2] = np.minimum(alignment[:, :2] - first, len(piece_ids) - 1)
        return Window(text, Units(units.starts[part], units.ends[part]), piece_ids, alignment, owned)


def cut_windows(
    sentences: Sequence[int], cumulative_size: Sequence[int], max_size: int, max_sentences: int
) -> list[tuple[int, int]]:
    """Cover the units with windows of whole sentences, each as (first unit, unit after the last).

    Neighbouring windows share about a quarter of their sentences. A sentence too long for one window is cut into
    windows that overlap by a third.

    Args:
        sentences: The result of `find_sentences`.
        cumulative_size: For each unit the pieces before it, then the total.
        max_size: Most pieces in a window.
        max_sentences: Most sentences in a window.
    """

    def reach(first: int) -> int:
        return max(first + 1, bisect_right(cumulative_size, cumulative_size[first] + max_size) - 1)

    windows: list[tuple[int, int]] = []
    sentence, covered = 0, 0
    while covered < sentences[-1]:
        first = sentences[sentence]
        after = min(sentence + max_sentences, bisect_right(sentences, reach(first)) - 1)
        if after == sentence:
            covered = sentences[sentence + 1]
            while (stop := reach(first)) < covered:
                windows.append((first, stop))
                first = stop - (stop - first) // 3
            windows.append((first, covered))
            sentence += 1
        elif sentences[after] <= covered:
            sentence += 1
        else:
            covered = sentences[after]
            windows.append((first, covered))
            sentence = max(sentence + 1, after - max(1, (after - sentence) // 4))
    return windows


def find_seams(windows: Sequence[tuple[int, int]]) -> list[int]:
    """For each window the first unit that it answers for, then the number of units. Overlaps are halved."""
    if not windows:
        return [0]
    return [0, *((left[1] + right[0]) // 2 for left, right in pairwise(windows)), windows[-1][1]]


def _template(encoding: Encoding) -> _Template:
    numbers = iter(range(2))
    sequences = [None if special else next(numbers) for special in encoding.special_tokens_mask]
    return _Template(encoding.ids, encoding.type_ids, sequences)


def _without_surrogates(text: str) -> str:
    return text.encode("utf-8", "replace").decode()


def _shorten(question: list[int], room: int) -> list[int]:
    """Drop the middle of a question whose head is too long to fit beside the text."""
    return question if len(question) <= room else question[: room // 2] + question[len(question) - (room + 1) // 2 :]


def pad_rows(rows: Sequence[Sequence[int] | np.ndarray], value: int) -> np.ndarray:
    """Stack rows of different lengths into shape (rows, longest)."""
    lengths = np.array([len(row) for row in rows])
    padded = np.full((len(rows), lengths.max()), value, dtype=np.int64)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = list(chain.from_iterable(rows))
    return padded


def batch_by_length(lengths: Sequence[int], max_total: int) -> Iterator[list[int]]:
    """Group indices of similar length, so that a padded group has at most `max_total` items and little padding."""
    batch: list[int] = []
    total = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        padded = lengths[index] * (len(batch) + 1)
        # Each batch costs the encoder about as much as 50 more pieces do.
        if batch and (padded > max_total or padded - total - lengths[index] > max(50, total // 20)):
            yield batch
            batch, total = [], 0
        batch.append(index)
        total += lengths[index]
    if batch:
        yield batch
