"""The server's checks and its fairness, around a scripted pipeline."""

import asyncio
import json
import logging
import socket

import pytest
from served import ScriptedPipeline, call, receive, send, serving, wait_until

from mrc_ere.apps.web import guards, scheduler
from mrc_ere.records_mrc_ere import InputError


@pytest.fixture
def pipeline():
    return ScriptedPipeline()


@pytest.fixture
def port(pipeline, caplog):
    """Anything that the server logs, such as a traceback, fails the test."""
    with serving(pipeline) as port:
        logging.getLogger("uvicorn").addHandler(caplog.handler)
        yield port
    logging.getLogger("uvicorn").removeHandler(caplog.handler)
    assert not [r.getMessage() for r in caplog.get_records("call") + caplog.records if r.levelno >= logging.WARNING]


def nested(depth):
    return '{"text": "a", "id": ' + "[" * depth + "]" * depth + "}"


def test_a_bad_request_gets_its_reason(port):
    for path, body, status, message in [
        ("/extract", "{", 400, "not valid JSON"),
        ("/extract", b"\xff", 400, "not valid JSON"),
        ("/extract", [], 400, '"text" or "texts"'),
        ("/extract", {"txt": "a"}, 400, '"text" or "texts"'),
        ("/extract", {"text": "a", "texts": []}, 400, '"text" or "texts"'),
        ("/extract", {"text": 1}, 400, "must be a string"),
        ("/extract", {"texts": "a"}, 400, '"texts" must be a list'),
        ("/extract", {"texts": ["a", 1]}, 400, "input 2: expected a record"),
        ("/extract", {"texts": [], "id": 1}, 400, "belong in the records"),
        ("/extract", {"text": "a", "treshold": 0}, 400, "Did you mean 'threshold'"),
        ("/extract", {"text": "a", "threshold": "0.5"}, 400, "a number from 0 to 1"),
        ("/extract", '{"text": "a", "threshold": NaN}', 400, "a number from 0 to 1"),
        ("/extract", {"text": "a", "explain": 1}, 400, "true or false"),
        ("/extract", {"text": "a", "schema": "schema.yaml"}, 400, '"schema" must be an object'),
        ("/extract", {"text": "a", "schema": {}}, 400, "expected a mapping"),
        ("/extract", nested(600), 400, "nested more than 100 levels"),
        ("/extract", nested(100_000), 400, "not valid JSON"),
        ("/extract", {"text": "a" * 1_000_001}, 413, "1,000,000 characters"),
        ("/extract", {"texts": [""] * 1_001}, 413, "1,000 texts"),
        ("/", {"parameters": {}}, 400, '"inputs" must be a text'),
        ("/", {"inputs": "a", "parameters": 1}, 400, "parameters: expected a JSON object"),
        ("/", {"inputs": "a", "parameters": {"schema": "schema.yaml"}}, 400, '"schema" must be an object'),
        ("/", {"inputs": "a", "parameters": {"explian": True}}, 400, "Did you mean 'explain'"),
        ("/page/schema", {"yaml": __file__}, 400, "expected a mapping"),
        ("/page/download", {"records": ["{}"], "threshold": 0, "format": "csv"}, 400, "no 'text'"),
        ("/page/download", {"records": [], "threshold": 0, "format": "pdf"}, 400, "unknown format"),
        ("/page/documents", "a", 400, "cannot take a file named ''"),
        ("/page/documents?name=..", "a", 400, "cannot take a file named"),
        ("/page/documents?name=many.jsonl", '{"text": "a"}\n' * 1_001, 400, "many.jsonl: the page reads up to"),
    ]:
        answer = call(port, body, path)
        assert (answer[0], message in answer[1]["error"]) == (status, True), answer
    assert call(port, "", headers={"Content-Length": "9000000"})[0] == 413
    assert call(port, "0\r\n\r\n", headers={"Transfer-Encoding": "chunked"})[0] == 411


def test_what_a_request_holds_comes_back_as_it_was(port, pipeline):
    record = {"id": 2**70, "text": "half an emoji \ud83d", "source": {"\udc00": [None]}}
    assert call(port, {"texts": [record]}) == (200, [{**record, "entities": [], "relations": []}])
    assert call(port, {"text": record["text"], "id": None})[1]["id"] is None
    assert call(port, {"texts": []}) == (200, [])
    assert call(port, "\ufeff".encode() + b'{"text": "a", "schema": null, "threshold": 1}')[0] == 200
    assert pipeline.calls[-1] == ([{"text": "a"}], {"threshold": 1})


def test_a_dropped_file_is_known_by_its_name_alone(port):
    status, read = call(port, "Ana works for Altix.", "/page/documents?name=..%5C../notes.txt")
    assert (status, json.loads(read["documents"][0])["id"]) == (200, "notes.txt")


def test_only_the_servers_own_page_may_use_it(port, pipeline):
    own = f"http://127.0.0.1:{port}"
    for headers, status in [
        ({"Origin": own}, 200),
        ({"Host": f"localhost:{port}"}, 200),
        ({"Host": f"[::1]:{port}"}, 200),
        ({"Origin": "https://proxy.test", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "https://other.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "other.test", "Origin": "http://other.test", "Sec-Fetch-Site": "same-origin"}, 400),
        ({"Host": "[other"}, 400),
    ]:
        assert call(port, {"text": "a"}, headers=headers)[0] == status, headers
    assert len(pipeline.calls) == 4
    assert "frame-ancestors 'none'" in send(port, None, "/").getresponse().headers["content-security-policy"]


@pytest.mark.parametrize("text", ["slow", "stuck", "stuck".ljust(20_000)], ids=len)
def test_small_requests_and_health_pass_a_slow_one(port, pipeline, text):
    slow = send(port, {"text": text})
    wait_until(lambda: pipeline.open_calls)
    assert call(port, {"text": "quick"})[1]["text"] == "quick"
    assert call(port, None, "/health")[1]["status"] == "ok"
    assert pipeline.open_calls == 1
    pipeline.hurry.set()
    assert receive(slow)[1]["text"] == text


@pytest.mark.parametrize(
    ("path", "body"), [("/extract", {"text": "slow"}), ("/page/extract", {"documents": ['"slow"']})]
)
def test_work_stops_when_its_client_leaves(port, pipeline, path, body):
    connection = send(port, body, path)
    wait_until(lambda: pipeline.slow_steps)
    connection.close()
    wait_until(lambda: pipeline.open_calls == 0)


def test_a_client_may_leave_or_fall_silent_in_the_middle_of_its_body(port, monkeypatch):
    monkeypatch.setattr(guards, "_LONGEST_SILENCE", 0.2)
    start = b"POST /extract HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{"
    with socket.create_connection(("127.0.0.1", port)) as leaving:
        leaving.sendall(start)
    with socket.create_connection(("127.0.0.1", port)) as silent:
        silent.sendall(start)
        assert silent.recv(100).startswith(b"HTTP/1.1 408")


def test_a_full_queue_answers_503_until_there_is_room(port, pipeline, monkeypatch):
    large = {"text": "slow".ljust(1_000_000)}
    waiting = [send(port, large) for _ in range(4)]
    wait_until(lambda: pipeline.open_calls == 4)
    refused = send(port, large).getresponse()
    assert (refused.status, refused.headers["retry-after"]) == (503, "5")
    assert call(port, {"text": "small"})[0] == 200

    monkeypatch.setattr(guards, "MAX_OPEN_REQUESTS", 4)
    assert call(port, {"text": "small"})[0] == call(port, large, headers={"Connection": "close"})[0] == 503
    assert call(port, None, "/health")[0] == 200
    pipeline.hurry.set()
    assert [receive(connection)[0] for connection in waiting] == [200] * 4
    assert call(port, large)[0] == 200


def together(pipeline, requests):
    """The outcome of each request, when all reach the scheduler at once."""

    async def run():
        shared = scheduler.Scheduler(pipeline)

        async def ask(inputs, options):
            with shared.job(inputs, options) as job:
                return [record["text"] for record in await job.records]

        return await asyncio.gather(*(ask(*request) for request in requests), return_exceptions=True)

    return asyncio.run(run())


def test_small_requests_with_the_same_options_share_a_call(pipeline):
    requests = [(["a", "b"], {}), (["c"], {"explain": True}), (["d" * 20_000], {}), (["e"], {})]
    assert together(pipeline, requests) == [inputs for inputs, _ in requests]
    assert sorted(sorted(text[0] for text in inputs) for inputs, _ in pipeline.calls) == [["a", "b", "e"], ["c"], ["d"]]


def test_a_bad_request_fails_alone(pipeline):
    first, bad, last = together(pipeline, [(["a"], {}), (["bad"], {}), (["c"], {})])
    assert (first, type(bad), last) == (["a"], InputError, ["c"])


def test_a_stream_of_small_requests_does_not_starve_a_large_one(pipeline, monkeypatch):
    monkeypatch.setattr(scheduler, "_LONGEST_PAUSE", 0.02)

    async def run():
        shared = scheduler.Scheduler(pipeline)

        async def keep_asking(threshold):
            while pipeline.slow_steps < 5:
                with shared.job(["quick"], {"threshold": threshold}) as job:
                    await job.records

        with shared.job(["slow"], {}):
            await asyncio.wait_for(asyncio.gather(*(keep_asking(n / 10) for n in range(8))), 20)

    asyncio.run(run())
    assert len(pipeline.calls) > 8
