"""Finds the sentences of the GUM corpus (Zeldes, 2017), beside pysbd and spaCy's sentencizer if they are installed.

Each document is laid out in four ways. The rules are tuned on every other document, and reported on the rest.
"""

import argparse
import gzip
import textwrap
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from mrc_ere.text_mrc_ere import sentence_starts

Document = list[list[str]]  # Paragraphs of sentences.
Splitter = Callable[[str], Iterable[int]]


def _wrap(paragraph: str) -> str:
    return textwrap.fill(paragraph, 72, break_long_words=False, break_on_hyphens=False)


LAYOUTS: dict[str, Callable[[list[str]], str]] = {
    "blank lines": "\n\n".join,
    "line breaks": "\n".join,
    "wrapped": lambda paragraphs: "\n".join(map(_wrap, paragraphs)),
    "one line": " ".join,
}


def read_documents(folder: Path) -> list[Document]:
    documents: list[Document] = []
    for path in sorted(folder.glob("*.conllu.gz")):
        for line in gzip.decompress(path.read_bytes()).decode().splitlines():
            if line.startswith("# newdoc"):
                documents.append([[]])
            elif line == "# newpar" and documents[-1][-1]:
                documents[-1].append([])
            elif line.startswith("# text = "):
                documents[-1][-1].append(" ".join(line.removeprefix("# text = ").split()))
    return documents


def find_splitters() -> dict[str, Splitter]:
    splitters: dict[str, Splitter] = {"mrc-ere": sentence_starts}
    with suppress(ImportError):
        import pysbd

        segmenter = pysbd.Segmenter(char_span=True)
        splitters["pysbd"] = lambda text: [span.start for span in segmenter.segment(text)]
    with suppress(ImportError):
        import spacy

        nlp = spacy.blank("en")
        nlp.add_pipe("sentencizer")
        splitters["spaCy"] = lambda text: [sentence.start_char for sentence in nlp(text).sents]
    return splitters


def score(split: Splitter, documents: list[Document], layout: str) -> str:
    """Precision, recall and F1 of the boundaries, each placed by the number of visible characters before it."""
    right = found = wanted = 0
    seconds = 0.0
    for document in documents:
        text = LAYOUTS[layout]([" ".join(paragraph) for paragraph in document])
        visible = [0, *accumulate(not character.isspace() for character in text)]
        lengths = (len(sentence.replace(" ", "")) for paragraph in document for sentence in paragraph)
        gold = set(accumulate(lengths)) - {visible[-1]}
        started = time.process_time()
        starts = list(split(text))
        seconds += time.process_time() - started
        predicted = {visible[start] for start in starts} - {0, visible[-1]}
        right, found, wanted = right + len(gold & predicted), found + len(predicted), wanted + len(gold)
    return f"{right / found:10.1%}{right / wanted:8.1%}{2 * right / (found + wanted):8.1%}{seconds:8.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="GUM's files in CoNLL-U, as *.conllu.gz")
    parser.add_argument("--tuning", action="store_true", help="score the documents that the rules are tuned on")
    arguments = parser.parse_args()
    documents = read_documents(arguments.folder)[0 if arguments.tuning else 1 :: 2]
    print(f"{len(documents)} documents{'precision':>22}{'recall':>8}{'F1':>8}{'CPU s':>8}")
    for name, split in find_splitters().items():
        for layout in LAYOUTS:
            print(f"{name:10}{layout:14}{score(split, documents, layout)}", flush=True)


if __name__ == "__main__":
    main()
