import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise.errors import RecipeError
from edgewise.networks.graph import Graph, quantize
from edgewise.networks.runner import Runner, checked_providers


def test_a_graph_runs_on_the_providers_that_are_named(tmp_path):
    graph = Graph()
    (path := tmp_path / "graph.onnx").write_bytes(graph.to_bytes({"x": [2]}, graph.node("Neg", "x")))
    assert Runner(path, ["CPUExecutionProvider"])(x=np.float32([1, -2]))[0].tolist() == [-1, 2]
    with pytest.raises(RecipeError, match=r"no provider 'AbacusExecutionProvider'.*CPUExecutionProvider"):
        Runner(path, ["AbacusExecutionProvider"])


def test_the_setting_chooses_the_providers_and_the_cpu_comes_last(monkeypatch):
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["A", "B", "CPUExecutionProvider"])
    monkeypatch.delenv("EDGEWISE_PROVIDERS", raising=False)
    assert checked_providers() == ["CPUExecutionProvider"]
    monkeypatch.setenv("EDGEWISE_PROVIDERS", "B, A")
    assert checked_providers() == ["B", "A", "CPUExecutionProvider"]


@given(st.integers(0, 10_000), st.booleans())
def test_integer_products_are_exact_even_where_a_cpu_adds_pairs_in_16_bits(tmp_path_factory, seed, in_pairs):
    weight = np.random.default_rng(seed).standard_t(3, (16, 64)).astype(np.float32)
    integers, scales = quantize(weight, in_pairs)
    assert 255 * np.abs(integers[::2].astype(int) + integers[1::2]).max() < 2**15
    assert (np.abs(integers * scales - weight.T) <= 0.501 * scales).all()

    graph, path = Graph(), tmp_path_factory.getbasetemp() / "linear.onnx"
    path.write_bytes(graph.to_bytes({"x": [8, 64]}, graph.integer_linear("x", integers, scales)))
    brightest = np.full((8, 64), 255, np.float32)
    np.testing.assert_allclose(Runner(path)(x=brightest)[0], brightest @ integers * scales, rtol=1e-5)
