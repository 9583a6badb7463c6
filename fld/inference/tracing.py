"""An ONNX graph for one size of image, by torch's older exporter, which is ten times as quick as the newer."""

import io
import warnings
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor

from fld.inference.pipeline import Judge

_OPSET = 17


def quick_graph(judge: Judge, inputs: tuple[Tensor, Tensor]) -> bytes:
    """The prepared image is an input of its own, because this exporter has no antialiased resize."""
    graph, names = io.BytesIO(), ["pixels", "prepared"]
    # When it fails, it prints the whole graph to standard output, among the scores, and no option stops that.
    with warnings.catch_warnings(action="ignore"), patch.object(torch._C, "_jit_onnx_log"):
        for operator, translation in _MISSING_OPERATORS.items():
            torch.onnx.register_custom_op_symbolic(f"aten::{operator}", translation, _OPSET)
        torch.onnx.export(judge, inputs, graph, input_names=names, opset_version=_OPSET, dynamo=False)  # type: ignore[arg-type]
    return graph.getvalue()


def _swap_last_axes(graph: Any, matrices: Any) -> Any:
    *leading, rows, columns = range(matrices.type().dim())
    return graph.op("Transpose", matrices, perm_i=[*leading, columns, rows])


def _upper_triangle(graph: Any, rows: Any, columns: Any, offset: Any, *options: Any) -> Any:
    first_axis = graph.op("Constant", value_t=torch.tensor([0]))
    shape = graph.op("Concat", *(graph.op("Unsqueeze", side, first_axis) for side in (rows, columns)), axis_i=0)
    ones = graph.op("ConstantOfShape", shape, value_t=torch.ones(1))
    return graph.op("NonZero", graph.op("Trilu", ones, offset))


_MISSING_OPERATORS: dict[str, Any] = {
    "numpy_T": _swap_last_axes,
    "mT": _swap_last_axes,
    "triu_indices": _upper_triangle,
}
