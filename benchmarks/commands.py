"""Time and peak memory of `mrc-ere extract`, and the throughput and fairness of the HTTP API."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import combinations, cycle, islice
from pathlib import Path
from select import select
from statistics import median
from typing import Any

CLIENTS = 8
# The server's limits. Importing them would load torch, and raise the peak memory of every command measured here.
MAX_CHARACTERS, MAX_TEXTS, MAX_LABELS, MAX_NEW_TYPES = 1_000_000, 1_000, 2_000, 200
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


@contextmanager
def serving(model: list[str]) -> Iterator[str]:
    """Yields the server's host and port."""
    with subprocess.Popen([*_COMMAND, "serve", "--port", "0", *model], stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stderr or [] if line.startswith("Serving on")).split("//")[-1].strip()
        finally:
            server.kill()


def send(address: str, body: dict[str, Any] | None) -> HTTPConnection:
    """Start an extraction, or without a body ask for /health."""
    connection = HTTPConnection(address, timeout=600)
    connection.request(*(("POST", "/extract", json.dumps(body)) if body else ("GET", "/health")))
    return connection


def ask(address: str, body: dict[str, Any] | None) -> Any:
    with closing(send(address, body)) as connection:
        response = connection.getresponse()
        if response.status != 200:
            sys.exit(f"the server answered {response.status}: {response.read().decode()}")
        return json.load(response)


def throughput(address: str, texts: list[str], pipeline_rate: float) -> None:
    def texts_in_answer(some: list[str]) -> list[str]:
        return [record["text"] for record in ask(address, {"texts": some})]

    texts_in_answer(texts[:1])
    for size in 1, 8:
        requests = [texts[start : start + size] for start in range(0, len(texts), size)]
        started = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            if list(pool.map(texts_in_answer, requests)) != requests:
                sys.exit("the server mixed up its answers")
        share = len(texts) / (time.perf_counter() - started) / pipeline_rate
        print(f"HTTP, {CLIENTS} clients, {size} in a request: {share:.2f}x the pipeline", flush=True)


def latencies(address: str, body: dict[str, Any] | None, count: int) -> list[float]:
    seconds = []
    for _ in range(count):
        # The pause lets other work start a step, as it would between a person's requests.
        time.sleep(0.1)
        started = time.perf_counter()
        ask(address, body)
        seconds.append(time.perf_counter() - started)
    return seconds


def fairness(address: str, texts: list[str]) -> None:
    """The latency of one sentence beside each kind of the largest legal request, from the moment that it is sent."""
    prose = " ".join(texts)
    prose = (prose * (MAX_CHARACTERS // len(prose) + 1))[:MAX_CHARACTERS]
    words = sorted(set(re.findall(r"\b[a-z]{5,}\b", prose)))
    labels = [" ".join(three) for three in islice(combinations(words, 3), MAX_NEW_TYPES + MAX_LABELS)]
    length = MAX_CHARACTERS // MAX_TEXTS
    largest: dict[str, dict[str, Any]] = {
        "one huge text": {"text": prose},
        "many texts": {"texts": [prose[start : start + length] for start in range(0, MAX_CHARACTERS, length)]},
        "many new labels": {
            "text": prose[:5_000],
            "schema": {"entities": labels[:MAX_NEW_TYPES], "relations": labels[MAX_NEW_TYPES:]},
        },
    }
    sentence = {"text": "Mira Holt, who lives in Denver, is a spokeswoman for Norvane Corp."}
    idle = median(latencies(address, sentence, 20))
    print(f"one sentence, idle: {1000 * idle:.0f} ms")
    for name, body in largest.items():
        with closing(send(address, body)) as large:
            beside, health = latencies(address, sentence, 40), latencies(address, None, 10)
            if select([large.sock], [], [], 0)[0]:
                sys.exit(f"{name} was answered too soon to measure beside: {large.getresponse().read(200)!r}")
        print(
            f"  beside {name}: median {median(beside) / idle:.1f}x, slowest {max(beside) / idle:.1f}x; "
            f"/health within {1000 * max(health):.0f} ms",
            flush=True,
        )
        # The abandoned request's last step has to end.
        time.sleep(3)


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
    parts = ["start", "file", "http", "fairness", "documents", "stream"]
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
            with serving(model) as address:
                throughput(address, texts * 2, rate)
        if "fairness" in options.parts:
            with serving(model) as address:
                fairness(address, texts)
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
