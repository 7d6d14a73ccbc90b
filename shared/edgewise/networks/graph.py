"""Writing an ONNX graph as one would write the arithmetic."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from edgewise.vision.arrays import Array

#: The domain of onnxruntime's own fused operators.
FUSED = "com.microsoft"
#: A CPU without VNNI adds two products of a byte and a weight in 16 bits, which larger weights overflow.
_LARGEST_WEIGHT = 64


class Graph:
    """A value is its name. An array among a node's inputs becomes a constant."""

    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._taps: list[str] = []

    def node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        return self.node_with_outputs(1, operator, *inputs, **attributes)[0]

    def node_with_outputs(
        self, count: int, operator: str, *inputs: str | Array, **attributes: Any
    ) -> list[str]:
        outputs = [f"{operator}_{len(self._nodes)}_{number}" for number in range(count)]
        self._nodes.append(helper.make_node(operator, list(map(self._named, inputs)), outputs, **attributes))
        return outputs

    def tap(self, name: str, value: str) -> str:
        """Give `value` a name, under which a tapped graph puts it out."""
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._taps.append(name)
        return name

    def linear(self, x: str, weight: Array, bias: Array) -> str:
        """x @ weight.T + bias, in float."""
        return self.node("Add", self.node("MatMul", x, weight.T), bias)

    def integer_linear(self, x: str, integers: str | Array, scales: Array, bias: str | Array = "") -> str:
        """x @ (integers * scales) + bias, with x rounded to 256 steps over its whole range."""
        return self.node("DynamicQuantizeMatMul", x, integers, scales, "", bias, domain=FUSED)

    def to_bytes(self, inputs: Mapping[str, Sequence[int | str]], output: str, tapped: bool = False) -> bytes:
        """The ONNX file, given the shape of each input. Inputs and outputs are float32."""
        outputs = [output, *self._taps] if tapped else [output]
        graph = helper.make_graph(
            self._nodes,
            "network",
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in inputs.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(FUSED, 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString())

    def _named(self, value: str | Array) -> str:
        if isinstance(value, str):
            return value
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value, order="C"), name))
        return name


def quantize(weight: Array, in_pairs: bool = False) -> tuple[Array, Array]:
    """`weight` (outputs x inputs) as int8 (inputs x outputs), and a scale for each output.

    Only the weights of inputs 2k and 2k + 1 are added in 16 bits. Where the inputs keep their order,
    `in_pairs` limits just those sums, which gains half a bit.
    """
    largest = np.abs(weight).max(axis=1) / _LARGEST_WEIGHT
    if in_pairs:
        sums = np.abs(weight[:, ::2] + weight[:, 1::2]).max(axis=1)
        largest = np.maximum(sums, np.abs(weight).max(axis=1)) / (2 * _LARGEST_WEIGHT - 1)
    scales = np.maximum(largest, 1e-12 / _LARGEST_WEIGHT)
    return np.rint(weight.T / scales).astype(np.int8), scales


def under(weights: Mapping[str, Array], prefix: str) -> dict[str, Array]:
    return {name.removeprefix(prefix): weights[name] for name in weights if name.startswith(prefix)}


def floats(*values: float) -> Array:
    return np.array(values, np.float32)
