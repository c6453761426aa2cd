"""The real server around a scripted pipeline, whose answers and pace a test decides."""

import json
import re
import signal
import socket
import threading
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from types import SimpleNamespace

from mrc_ere.apps.web.server import Server
from mrc_ere.labels_mrc_ere import read_wanted
from mrc_ere.records_mrc_ere import InputError
from mrc_ere.schema_mrc_ere import Schema

# Each relation's type of tail, question, and score.
RELATIONS = {
    "works for": ("company", "Who does {head} work for?", 0.9),
    "was born in": ("city", "Where was {head} born?", 0.6),
    "died in": ("city", "Where did {head} die?", 0.2),
    "visited": ("city", "Where did {head} go?", 0.7),
}
ON_REQUEST = "visited"
TRAINED = Schema.parse(
    {
        "entities": ["person", "company", "city"],
        "relations": {
            label: {"head": "person", "tail": tail, "questions": question}
            for label, (tail, question, _) in RELATIONS.items()
        },
    }
)
USUAL = Schema.parse({"relations": [label for label in RELATIONS if label != ON_REQUEST]}, TRAINED)
NAME = r"[A-Z]\w+(?: [A-Z]\w+)?"


class ScriptedPipeline:
    """Finds "Name relation Name". Until `hurry` is set, a text that starts with "slow" takes step after step, and one
    that starts with "stuck" stays in a single step.
    """

    def __init__(self):
        config = SimpleNamespace(answers_new_labels=True)
        self.model = SimpleNamespace(config=config, questionnaire=SimpleNamespace(schema=TRAINED))
        self.extractor = SimpleNamespace(schema=USUAL)
        self.hurry = threading.Event()
        self.calls, self.open_calls, self.slow_steps = [], 0, 0

    def in_steps(self, inputs, **options):
        self.calls.append((inputs, options))
        wanted = read_wanted(options["schema"], TRAINED) if "schema" in options else USUAL
        records = [{"text": item} if isinstance(item, str) else item for item in inputs]
        self.open_calls += 1
        try:
            while any(record["text"].startswith("slow") for record in records) and not self.hurry.wait(0.01):
                self.slow_steps += 1
                yield 0.25
            if any(record["text"].startswith("stuck") for record in records):
                self.hurry.wait(30)
            if any(record["text"] == "bad" for record in records):
                raise InputError("a bad text")
            return [find(record, wanted, options.get("threshold", 0)) for record in records]
        finally:
            self.open_calls -= 1


def find(record, wanted, threshold):
    entities, relations = [], []
    for match in re.finditer(f"({NAME}) ({'|'.join(RELATIONS)}) ({NAME})", record["text"]):
        label = match[2]
        tail_type, question, score = RELATIONS[label]
        head, tail = (
            {"text": match[group], "label": kind, "start": match.start(group), "end": match.end(group)}
            for group, kind in ((1, "person"), (3, tail_type))
        )
        entities += [head, tail]
        if label in wanted.relations and score >= threshold:
            back = TRAINED.relations[label].reverse_questions[-1]
            questions = [
                {"question": wording.format(head=asked["text"]), "answer": answer["text"], "score": score}
                for wording, asked, answer in ((question, head, tail), (back, tail, head))
            ]
            relations.append({"head": head, "label": label, "tail": tail, "score": score, "questions": questions})
    return {**record, "entities": entities, "relations": relations}


@contextmanager
def serving(pipeline, port=0):
    """Yields the port."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        server, port = Server(pipeline, 0.5, listener), listener.getsockname()[1]
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield port
        finally:
            server.handle_exit(signal.SIGINT, None)
            thread.join()


def send(port, body, path="/extract", headers=None):
    """Start a request, and leave its answer unread."""
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    content = body if isinstance(body, str | bytes | None) else json.dumps(body)
    connection.request("GET" if body is None else "POST", path, content, headers or {})
    return connection


def receive(connection):
    response = connection.getresponse()
    content = response.read()
    connection.close()
    return response.status, json.loads(content) if response.headers["content-type"] == "application/json" else content


def call(port, body, path="/extract", headers=None):
    return receive(send(port, body, path, headers))


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
