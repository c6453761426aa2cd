"""What reading documents costs and keeps. Times are CPU seconds.

python benchmarks/documents.py news.txt --pages saved_pages/

The text is saved in each format by the tests' own writers, so this needs the dev extra.
"""

import argparse
import re
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import pypdfium2

import mrc_ere
from mrc_ere.documents.html_blocks import read_markup
from mrc_ere.records_mrc_ere import Record

sys.path.append(str(Path(__file__).parents[1] / "tests"))
document_files = import_module("document_files")

PAGE_COUNTS = (50, 500)


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    started = time.process_time()
    return work(*arguments), time.process_time() - started


def read(path: Path) -> Record:
    return next(mrc_ere.read_documents(path))


def reading_time(path: Path) -> float:
    """The best of three, which leaves out importing the parser."""
    return min(timed(read, path)[1] for _ in range(3))


def triples(record: Record) -> set[tuple[str, ...]]:
    found = ((each["head"]["text"], each["label"], each["tail"]["text"]) for each in record["relations"])
    return {tuple(" ".join(part.split()) for part in triple) for triple in found}


def compare_formats(paragraphs: list[str], folder: Path, precision: str) -> None:
    extract = mrc_ere.load(precision=precision)
    extract(paragraphs[0])
    expected = None
    print(f"format   triples  of the plain text's  others  reading / extracting ({extract.precision})")
    for suffix, save in document_files.SAVERS.items():
        (path := folder / f"text{suffix}").write_bytes(save(paragraphs))
        record, extracting = timed(extract, read(path))
        found = triples(record)
        expected = found if expected is None else expected
        shared, share = f"{len(found & expected)} of {len(expected)}", reading_time(path) / extracting
        print(f"{suffix:8} {len(found):7} {shared:>20} {len(found - expected):7} {share:21.1%}", flush=True)


def compare_page_counts(paragraphs: list[str], folder: Path) -> None:
    source = pypdfium2.PdfDocument(document_files.as_pdf(paragraphs))
    seconds = []
    for count in PAGE_COUNTS:
        pdf = pypdfium2.PdfDocument.new()
        pdf.import_pages(source, list(islice(cycle(range(len(source))), count)))
        pdf.save(path := folder / f"{count}.pdf")
        seconds.append(reading_time(path))
        print(f"PDF of {count} pages: {seconds[-1]:.2f} s, {seconds[-1] / seconds[0]:.1f} times the first", flush=True)


def trigrams(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return set(zip(words, words[1:], words[2:], strict=False))


def compare_articles(folder: Path) -> None:
    print("page          precision  recall (word trigrams)")
    for article in sorted(folder.glob("*.expected.html")):
        name = article.name.removesuffix(".expected.html")
        expected = trigrams(" ".join(read_markup(article.read_text("utf-8"))))
        found = trigrams(read(folder / f"{name}.html")["text"])
        print(f"{name:12} {len(found & expected) / len(found):10.3f} {len(found & expected) / len(expected):7.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="English prose of a few pages, with blank lines between paragraphs")
    parser.add_argument("--pages", type=Path, help="a folder with NAME.html and its article as NAME.expected.html")
    parser.add_argument("--precision", default="auto")
    options = parser.parse_args()
    paragraphs = [" ".join(each.split()) for each in options.text.read_text("utf-8").split("\n\n") if each.strip()]
    if options.pages:
        compare_articles(options.pages)
    with tempfile.TemporaryDirectory() as folder:
        compare_page_counts(paragraphs, Path(folder))
        compare_formats(paragraphs, Path(folder), options.precision)


if __name__ == "__main__":
    main()
