"""Time and peak memory of `mrc-ere extract`, and the throughput of the HTTP API, against the pipeline's."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from urllib.request import urlopen

CLIENTS = 8
_COMMAND = [sys.executable, "-m", "mrc_ere"]
_BARE_START = "import sys, transformers as t; [c.from_pretrained(sys.argv[1]) for c in (t.AutoModel, t.AutoTokenizer)]"
# In a process of its own, since a child's peak memory is never below its parent's.
_PIPELINE = """
import json, sys, time, mrc_ere
extract, texts = mrc_ere.load(sys.argv[1] or None), json.load(sys.stdin)
extract(texts[:8])
started = time.perf_counter()
extract(texts)
print(len(texts) / (time.perf_counter() - started), extract.model.config.base_encoder)
"""


def measure(name: str, command: list[str | Path]) -> float:
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status:
        sys.exit(f"{name} failed")
    print(f"{name:28} {seconds:6.1f} s {usage.ru_maxrss / 2**20:5.2f} GB", flush=True)
    return seconds


def serve_and_ask(texts: list[str], model: list[str], pipeline_rate: float) -> None:
    with subprocess.Popen([*_COMMAND, "serve", "--port", "0", *model], stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(line for line in server.stderr or [] if line.startswith("Serving on")).split()[-1]

            def ask(some: list[str]) -> list[str]:
                with urlopen(f"{url}/extract", json.dumps({"texts": some}).encode()) as response:
                    return [record["text"] for record in json.load(response)]

            ask(texts[:1])
            for size in 1, 8:
                requests = [texts[start : start + size] for start in range(0, len(texts), size)]
                started = time.perf_counter()
                with ThreadPoolExecutor(CLIENTS) as pool:
                    if list(pool.map(ask, requests)) != requests:
                        sys.exit("the server mixed up its answers")
                share = len(texts) / (time.perf_counter() - started) / pipeline_rate
                print(f"HTTP, {CLIENTS} clients, {size} in a request: {share:.2f}x the pipeline")
        finally:
            server.terminate()


def stream(texts: list[str], model: list[str], count: int, folder: str) -> None:
    """The memory in use as more and more records come out."""
    import psutil

    lines = write_lines(
        Path(folder, "stream.jsonl"), [f"{text} {n}" for n, text in enumerate(islice(cycle(texts), count))]
    )
    with psutil.Popen([*_COMMAND, "extract", lines, *model], stdout=subprocess.PIPE) as process:
        for number, _ in enumerate(process.stdout, 1):
            if number in (1_000, count // 10, count // 2, count - 1_000):
                print(f"after {number:,} texts: {process.memory_info().rss / 2**30:.2f} GB", flush=True)


def write_lines(path: Path, texts: list[str]) -> Path:
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def main() -> None:
    parts = ["start", "file", "http", "documents", "stream"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="annotations, of which the texts and names are used")
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--model", default="", help="default: the bundled model")
    options = parser.parse_args()
    model = ["--model", options.model] if options.model else []
    extract = [*_COMMAND, "extract", *model]
    records = list(map(json.loads, subprocess.check_output([*_COMMAND, "convert", options.file]).splitlines()))
    texts = [record["text"] for record in records]

    report = subprocess.check_output(
        [sys.executable, "-c", _PIPELINE, options.model], input=json.dumps(texts * 2).encode()
    )
    rate, encoder = float(report.split()[0]), report.split()[1].decode()
    print(f"the pipeline: {rate:.1f} texts/s")
    start_up = min(measure("one sentence", [*extract, "--text", texts[0]]) for _ in range(2))
    with tempfile.TemporaryDirectory() as folder:
        if "start" in options.parts:
            bare = min(
                measure("loading the bare encoder", [sys.executable, "-c", _BARE_START, encoder]) for _ in range(2)
            )
            print(f"  start: {start_up / bare:.2f}x")
        if "file" in options.parts:
            lines, output = write_lines(Path(folder, "texts.jsonl"), texts * 6), Path(folder, "out.jsonl")
            seconds = measure(f"{6 * len(texts):,} lines", [*extract, lines, "--output", output]) - start_up
            print(f"  after start-up: {6 * len(texts) / seconds / rate:.2f}x the pipeline")
        if "http" in options.parts:
            serve_and_ask(texts * 2, model, rate)
        names = "\n".join(entity["text"] for record in records for entity in record["entities"]) + "\n"
        for kind, content in (("prose", " ".join(texts)), ("names", names)) if "documents" in options.parts else ():
            for size in 100_000, 1_000_000:
                document = Path(folder, "document.txt")
                document.write_text((content * (size // len(content) + 1))[:size], encoding="utf-8")
                measure(f"{size // 1000:,} kB of {kind}", [*extract, document])
        if "stream" in options.parts:
            stream(texts, model, 100_000, folder)


if __name__ == "__main__":
    main()
