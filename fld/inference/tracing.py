"""An ONNX graph for one size of image, by torch's older exporter, which is ten times as quick as the newer."""

import io
import warnings
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor, nn

from fld.inference.onnx_detector import open_session

WORTH_TRACING = 200  # images. A trace takes under a second, and saves half of each image's time.
_OPSET = 17
_EXPORTER = "torch.onnx._internal.torchscript_exporter"
Traced = Callable[..., list[np.ndarray]]


@torch.no_grad()
def traced(module: nn.Module, inputs: tuple[Tensor, ...], others: tuple[Tensor, ...]) -> Traced | None:
    """The module in ONNX Runtime, or None if it cannot be traced or then gives another result.

    A trace follows the branches of its `inputs`, so it is checked on `others` of the same size.
    """
    names = [f"input{number}" for number in range(len(inputs))]

    def run(*tensors: Tensor) -> list[np.ndarray]:
        return session.run(None, {name: each.contiguous().numpy() for name, each in zip(names, tensors, strict=True)})

    try:
        session = open_session(_graph(module.eval(), inputs, names))
        pairs = zip(run(*others), module(*others), strict=True)
        return run if all(np.allclose(ours, theirs, rtol=1e-3, atol=1e-3) for ours, theirs in pairs) else None
    except Exception:  # neither library has a base class for its errors
        return None


def _graph(module: nn.Module, inputs: tuple[Tensor, ...], names: list[str]) -> bytes:
    graph = io.BytesIO()
    with (
        warnings.catch_warnings(action="ignore"),
        # When it fails, it prints the whole graph to standard output, among the scores, and no option stops that.
        patch.object(torch._C, "_jit_onnx_log"),
        # This step adds ONNX Script functions, of which there are none. Its imports take half of a trace's time.
        patch(f"{_EXPORTER}.onnx_proto_utils._add_onnxscript_fn", lambda model, opsets: model),
    ):
        for operator, translation in _MISSING_OPERATORS.items():
            torch.onnx.register_custom_op_symbolic(f"aten::{operator}", translation, _OPSET)
        torch.onnx.export(module, inputs, graph, input_names=names, opset_version=_OPSET, dynamo=False)  # type: ignore[arg-type]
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
