"""How long the HTML report takes to write, and to open in Chromium until its picture is drawn."""

import argparse
import json
import shutil
import string
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from random import Random

from playwright.sync_api import sync_playwright

from mrc_ere.graph.formats.page import write_html
from mrc_ere.graph.graph import Graph
from mrc_ere.records_mrc_ere import Record

_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_DRAWN = ".mrc-canvas[aria-busy=false]"


def disguised(record: Record, round_number: int) -> Record:
    """The record with its consonants swapped, so that a repeated text brings new names as a new text would."""
    consonants = [letter for letter in string.ascii_lowercase if letter not in "aeiou"]
    plain, swapped = "".join(consonants), "".join(Random(round_number).sample(consonants, len(consonants)))
    text = record["text"].translate(str.maketrans(plain + plain.upper(), swapped + swapped.upper()))

    def respell(item: Record) -> Record:
        return {**item, "text": text[item["start"] : item["end"]]} if "start" in item else item

    return {**json.loads(json.dumps(record), object_hook=respell), "text": text}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="extracted records, which are repeated in disguise if too few")
    parser.add_argument("--documents", type=int, nargs="+", default=[1_000, 10_000])
    options = parser.parse_args()
    given = [json.loads(line) for line in options.file.read_bytes().splitlines()]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)
        for size in options.documents:
            repeated = enumerate(islice(cycle(given), len(given), size))
            records = [*given[:size], *(disguised(record, index // len(given)) for index, record in repeated)]
            report = Path(folder, f"{size}.html")
            started = time.process_time()
            with report.open("w", encoding="utf-8") as file:
                write_html(records, file, Graph())
            writing = time.process_time() - started

            page = browser.new_page()
            session = page.context.new_cdp_session(page)
            session.send("Performance.enable")
            page.goto(report.as_uri(), timeout=0)
            page.wait_for_selector(_DRAWN, timeout=0)
            opening = page.evaluate("performance.now()") / 1000
            metrics = {metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]}
            print(
                f"{size:,} documents, {page.inner_text('.mrc-count')}, {report.stat().st_size / 1e6:.1f} MB: "
                f"written in {writing:.1f} s of CPU, opened in {opening:.1f} s ({metrics['ProcessTime']:.1f} s of CPU)",
                flush=True,
            )
            page.close()


if __name__ == "__main__":
    main()
