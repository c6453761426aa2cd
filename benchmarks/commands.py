"""Time and peak memory of `mrc-ere extract`, and the throughput of the HTTP API, against the pipeline's."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import urlopen

from mrc_ere.data_scripts import read_annotations

CLIENTS = 20


def measure(name: str, *arguments: str | Path) -> float:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "mrc_ere", "extract", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status:
        sys.exit(f"{name} failed")
    print(f"{name:28} {seconds:6.1f} s {usage.ru_maxrss / 2**20:5.2f} GB", flush=True)
    return seconds


def serve_and_ask(texts: list[str], model: list[str]) -> None:
    command = [sys.executable, "-m", "mrc_ere", "serve", "--port", "0", *model]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(line for line in server.stderr or [] if line.startswith("Serving on")).split()[-1]

            def ask(text: str) -> str:
                with urlopen(f"{url}/extract", json.dumps({"text": text}).encode()) as response:
                    return json.load(response)["text"]

            ask(texts[0])
            started = time.perf_counter()
            with ThreadPoolExecutor(CLIENTS) as pool:
                mixed_up = sum(text != answer for text, answer in zip(texts, pool.map(ask, texts), strict=True))
            rate = len(texts) / (time.perf_counter() - started)
            print(f"HTTP, {CLIENTS} clients: {rate:.1f} texts/s, {mixed_up} mixed up")
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="annotations, of which the texts are used")
    parser.add_argument("--model", help="default: the bundled model")
    parser.add_argument("--precision", default="auto")
    options = parser.parse_args()
    model = ["--precision", options.precision, *(["--model", options.model] if options.model else [])]
    texts = [record["text"] for record in read_annotations(options.file)]

    with tempfile.TemporaryDirectory() as folder:
        start_up = measure("one sentence", "--text", texts[0], *model)
        lines = Path(folder, "texts.jsonl")
        lines.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts * 4))
        seconds = measure(f"{4 * len(texts):,} lines", lines, *model)
        print(f"  {4 * len(texts) / (seconds - start_up):.1f} texts/s after start-up")
        prose = " ".join(texts)
        for size in 100_000, 1_000_000:
            document = Path(folder, "document.txt")
            document.write_text((prose * (size // len(prose) + 1))[:size], encoding="utf-8")
            measure(f"a document of {size // 1000:,} kB", document, *model)
    serve_and_ask(texts, model)


if __name__ == "__main__":
    main()
