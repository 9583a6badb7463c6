"""Turning the network's layers in an ONNX graph into 8 bits. The finger gate and the guard stay as they are."""

import copy
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import pandas as pd
from onnx import helper, numpy_helper
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from fld.errors import InputError
from fld.inference.onnx_export import Session

_CLIPS = ("Relu", "Clip")


@dataclass(frozen=True)
class Recipe:
    """Which layers become 8-bit, by name."""

    computed: frozenset[str]  # their arithmetic too
    stored: frozenset[str]  # only their weights


class Quantiser:
    """Makes 8-bit versions of one float graph, fitted to some training images."""

    def __init__(self, graph: onnx.ModelProto, images: Sequence[np.ndarray]) -> None:
        self._graph, self._images = graph, images
        self._weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.graph.initializer}
        self._layers = [node for node in graph.graph.node if self._is_network_layer(node)]
        if not self._layers:
            raise InputError("--int8 finds no convolution or linear layer to quantise in this network")
        self._mean_inputs = self._measure_mean_inputs()

    def recipe(self, computed_share: float, stored_share: float) -> Recipe:
        """Computes the backbone's last convolutions, and stores the largest layers, up to a share of the weights.

        Early layers and small ones are the most sensitive, and small ones save next to nothing.
        """
        backbone = [node for node in self._layers if node.op_type == "Conv" and ".network.backbone." in node.input[1]]
        computed = frozenset(node.name for node in backbone[round((1 - computed_share) * len(backbone)) :])
        sizes = pd.Series({node.name: self._weights[node.input[1]].size for node in self._layers})
        sizes = sizes.sort_values(ascending=False, kind="stable")
        stored = sizes.index[sizes.cumsum() - sizes < stored_share * sizes.sum()]
        return Recipe(computed, frozenset(stored) - computed)

    def describe(self, recipe: Recipe) -> str:
        stored = len(recipe.computed | recipe.stored)
        return f"{stored} of {len(self._layers)} layers stored in 8 bits and {len(recipe.computed)} computed so"

    def quantise(self, recipe: Recipe) -> onnx.ModelProto:
        graph = copy.deepcopy(self._graph)
        for node in list(graph.graph.node):
            if node.name in recipe.computed | recipe.stored:
                self._round_weights(graph.graph, node, is_computed=node.name in recipe.computed)
        used = {name for node in graph.graph.node for name in node.input}
        for tensor in [tensor for tensor in graph.graph.initializer if tensor.name not in used]:
            graph.graph.initializer.remove(tensor)
        return self._with_integer_arithmetic(graph, recipe.computed) if recipe.computed else graph

    def _is_network_layer(self, node: onnx.NodeProto) -> bool:
        is_linear = node.op_type == "Gemm" and any(each.name == "transB" and each.i for each in node.attribute)
        if not is_linear and node.op_type != "Conv":
            return False
        return ".network." in node.input[1] and node.input[1] in self._weights

    def _measure_mean_inputs(self) -> dict[str, np.ndarray]:
        """The mean of each channel that enters a layer."""
        names = list(dict.fromkeys(node.input[0] for node in self._layers))
        tapped = copy.deepcopy(self._graph)
        tapped.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
        session = Session(tapped, names)
        means = [[each.mean((0, *range(2, each.ndim))) for each in session.run(pixels)] for pixels in self._images]
        return {name: np.mean(by_image, 0) for name, by_image in zip(names, zip(*means, strict=True), strict=True)}

    def _round_weights(self, graph: onnx.GraphProto, node: onnx.NodeProto, is_computed: bool) -> None:
        """Each output channel has its own step. Rounding shifts the channel's mean, so the bias takes that back."""

        def add(role: str, values: np.ndarray) -> str:
            graph.initializer.append(numpy_helper.from_array(values, f"{node.name}.{role}"))
            return f"{node.name}.{role}"

        weights = self._weights[node.input[1]]
        step = np.abs(weights).max(tuple(range(1, weights.ndim)), keepdims=True).clip(1e-12) / 127
        steps = np.round(weights / step)
        error = (steps * step - weights).reshape(*weights.shape[:2], -1).sum(2)
        by_group = self._mean_inputs[node.input[0]].reshape(-1, weights.shape[1])
        shift = (error * by_group.repeat(len(weights) // len(by_group), 0)).sum(1)
        bias = self._weights[node.input[2]] if len(node.input) > 2 else 0
        del node.input[1:]
        if is_computed:
            node.input.append(add("weight", steps * step))
        else:  # runtimes fold these two nodes once, on loading, which they do not do for DequantizeLinear
            cast, scaled = f"{node.name}.cast", f"{node.name}.weight"
            graph.node.insert(0, helper.make_node("Mul", [cast, add("step", step)], [scaled]))
            graph.node.insert(
                0, helper.make_node("Cast", [add("steps", steps.astype(np.int8))], [cast], to=onnx.TensorProto.FLOAT)
            )
            node.input.append(scaled)
        node.input.append(add("bias", bias - shift))

    def _with_integer_arithmetic(self, graph: onnx.ModelProto, convolutions: frozenset[str]) -> onnx.ModelProto:
        # A ReLU is folded into its convolution's range. Left between two roundings, ONNX Runtime 1.17 gets it wrong.
        results = {node.output[0] for node in graph.graph.node if node.name in convolutions}
        clips = [node.name for node in graph.graph.node if node.op_type in _CLIPS and node.input[0] in results]
        logging.disable(logging.WARNING)  # its advice goes to the root logger
        try:
            with TemporaryDirectory() as folder:
                source, result = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
                onnx.save(graph, source)
                quantize_static(
                    source,
                    result,
                    _Feed(self._images),
                    op_types_to_quantize=["Conv", *_CLIPS],
                    nodes_to_quantize=[*convolutions, *clips],
                    per_channel=True,
                    activation_type=QuantType.QUInt8,
                )
                return onnx.load(result)
        finally:
            logging.disable(logging.NOTSET)


class _Feed(CalibrationDataReader):
    def __init__(self, images: Sequence[np.ndarray]) -> None:
        self._feeds = ({"pixels": pixels[None]} for pixels in images)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)
