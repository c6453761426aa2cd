import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import onnx
import pytest
import torch
from samples import make_encoder, make_records, triples

import mrc_ere
from mrc_ere import int8, new_model, runtime_mrc_ere
from mrc_ere.int8 import Int8Encoder, cache, conversion
from mrc_ere.runtime_mrc_ere import MAX_INT8_DRIFT, fastest_precision

TEXTS = [record["text"] for record in make_records(16, seed=3)]


def test_int8_agrees_with_fp32_in_any_batch_and_is_converted_once(checkpoint, extract, capsys):
    quantised = mrc_ere.load(checkpoint, "int8")
    expected = list(map(triples, extract(TEXTS)))
    assert list(map(triples, quantised(TEXTS))) == expected
    with ThreadPoolExecutor(4) as pool:
        assert list(map(triples, pool.map(quantised, TEXTS))) == expected
    capsys.readouterr()
    mrc_ere.load(checkpoint, "int8")
    assert "converting" not in capsys.readouterr().err


def test_a_text_has_the_same_scores_alone_and_in_a_batch(checkpoint):
    def scores(records):
        return [span["score"] for record in records for span in record["entities"] + record["relations"]]

    quantised = mrc_ere.load(checkpoint, "int8", threshold=0)
    assert scores(map(quantised, TEXTS)) == pytest.approx(scores(quantised(TEXTS)), abs=1e-5)


@pytest.fixture(scope="module", params=["bert", "roberta", "deberta-v2", "modernbert"])
def family(request, tmp_path_factory):
    """A model, its encoder in int8, and that encoder's graph."""
    model = new_model(make_records(8), make_encoder(tmp_path_factory.mktemp("encoder"), request.param), head_size=16)
    with patch.object(int8, "start_session", wraps=int8.start_session) as start:
        encode = Int8Encoder(model.eval().encoder, model.window_builder)
    return model, encode, onnx.load_from_string(start.call_args.args[0]).graph


def test_a_text_is_encoded_to_the_same_bits_in_any_batch(family):
    model, encode, _ = family
    windows = list(map(model.window_builder.whole, ["A", *TEXTS[:6], "Ana married Greta. " * 12, "$ 1,000 ?!"]))
    together = encode(model.window_builder.inputs(windows, None, "cpu")[0])
    for window, row in zip(windows, together, strict=True):
        alone = encode(model.window_builder.inputs([window], None, "cpu")[0])[0]
        assert torch.equal(alone, row[: len(alone)])


def test_every_softmax_is_padded(family):
    """Without that, the test above would fail only on ARM and on x86 without AVX."""
    *_, graph = family
    made_by = {output: node.op_type for node in graph.node for output in node.output}
    assert {made_by[node.input[0]] for node in graph.node if node.op_type == "Softmax"} == {"Pad"}


def test_each_family_of_encoders_converts_for_any_shape(family):
    model, encode, _ = family
    assert encode.drift() < MAX_INT8_DRIFT
    for text in "A", "Ana married Greta. " * 12:
        inputs = model.window_builder.inputs([model.window_builder.whole(text)], [[5, 6]], "cpu")[0]
        torch.testing.assert_close(encode(inputs), model.encoder(**inputs).last_hidden_state, atol=0.1, rtol=0)


def test_smoothing_saves_an_encoder_with_outliers(encoder, monkeypatch):
    model = new_model(make_records(8), encoder, head_size=16).eval()
    with torch.no_grad():
        for layer in model.encoder.encoder.layer:
            layer.intermediate.dense.weight *= 10
            layer.output.dense.weight *= 10
            layer.attention.output.LayerNorm.bias[0], layer.intermediate.dense.weight[:, 0] = 300, 0
            layer.output.dense.bias[0] = -300
            # That outlier is the same for every piece, so its mean removes it. This one varies with the text.
            layer.attention.self.value.weight *= 20
            layer.attention.output.dense.weight *= 20
            layer.attention.self.value.weight[0] *= 1000
            layer.attention.output.dense.weight[:, 0] /= 1000
    assert Int8Encoder(model.encoder, model.window_builder).drift() < MAX_INT8_DRIFT
    monkeypatch.setattr(conversion, "_SMOOTHING", 0)
    monkeypatch.setattr(cache, "_find", lambda *_: None)
    assert Int8Encoder(model.encoder, model.window_builder).drift() > MAX_INT8_DRIFT


def test_auto_takes_int8_only_if_it_passes_the_check(checkpoint, monkeypatch):
    plain = fastest_precision(torch.device("cpu"))
    assert mrc_ere.load(checkpoint, device="cpu").precision == plain
    monkeypatch.setattr(runtime_mrc_ere, "_MIN_WEIGHTS_FOR_INT8", 0)
    assert mrc_ere.load(checkpoint, device="cpu").precision == "int8"
    monkeypatch.setattr(Int8Encoder, "drift", lambda self: float("nan"))
    with pytest.warns(UserWarning, match="slower format"):
        assert mrc_ere.load(checkpoint, device="cpu").precision == plain
    with pytest.warns(UserWarning, match="costs accuracy"):
        mrc_ere.load(checkpoint, "int8", device="cpu")
    monkeypatch.setattr(Int8Encoder, "drift", lambda self: 1 / 0)
    with pytest.warns(UserWarning, match="cannot run in int8: division by zero. It runs in a slower format"):
        assert mrc_ere.load(checkpoint, device="cpu").precision == plain


def test_int8_works_offline_from_an_empty_cache_and_leaves_no_telemetry(checkpoint, tmp_path):
    places = {"HOME": tmp_path, "XDG_CACHE_HOME": tmp_path, "HF_HOME": tmp_path / "hf", "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "mrc_ere", "extract", "--model", checkpoint, "--precision", "int8"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "HF_", "CI"))}
    result = subprocess.run([*command, "--text", TEXTS[0]], env=environment | places, capture_output=True, check=True)
    assert b"works_for" in result.stdout
    assert {path.suffix for path in tmp_path.rglob("*") if path.is_file()} - {".lock"} == {".onnx"}


def test_the_cache_serves_concurrent_starts_and_survives_damage_and_a_read_only_disk(tmp_path, monkeypatch):
    made = []

    def make():
        time.sleep(0.1)
        made.append(1)
        return b"model"

    monkeypatch.setattr(cache, "cached_assets_path", lambda *_: tmp_path)
    with ThreadPoolExecutor(4) as pool:
        assert (set(pool.map(lambda _: cache.cached("key", make), range(4))), len(made)) == ({b"model"}, 1)
    next(tmp_path.glob("*.onnx")).write_bytes(b"mod")
    assert (cache.cached("key", make), cache.cached("key", make), len(made)) == (b"model", b"model", 2)
    for key in range(20):
        cache.cached(str(key), lambda: b"other")
    assert len(list(tmp_path.glob("*.onnx"))) == 8

    def refuse(*_):
        raise OSError("read-only file system")

    monkeypatch.setattr(cache, "cached_assets_path", refuse)
    assert cache.cached("key", make) == b"model"


def test_weights_have_seven_bits_where_full_bytes_would_overflow(monkeypatch):
    for features, levels in ({"sse2": True}, 63), ({"sse2": True, "avx_vnni": True}, 127), ({"neon": True}, 127):
        monkeypatch.setattr(torch.cpu, "get_capabilities", features.copy)
        assert conversion.weight_levels() == levels
