"""A trained model as one ONNX graph, which is handed out only if it agrees with PyTorch."""

import logging
import warnings
from collections.abc import Iterable, Sequence

import numpy as np
import onnx
import pandas as pd
import torch
from scipy.special import logit

from fld.errors import InputError
from fld.inference.checkpoint import TrainedModel
from fld.inference.facts import OUTPUTS
from fld.inference.onnx_detector import open_session
from fld.inference.pipeline import Pipeline

OPSET, IR_VERSION = 18, 8  # the first opset that resizes with antialiasing, and the file format that came with it
_TOLERANCE = 0.02  # in log-odds, which is at most 0.005 in the score


class Session:
    """An ONNX graph in ONNX Runtime, on one thread."""

    def __init__(self, graph: onnx.ModelProto, outputs: list[str] = OUTPUTS) -> None:
        self._session, self._outputs = open_session(graph.SerializeToString()), outputs

    def run(self, pixels: np.ndarray) -> list[np.ndarray]:
        return self._session.run(self._outputs, {"pixels": pixels[None]})


def to_onnx(model: TrainedModel, example: np.ndarray, is_fixed: bool) -> onnx.ModelProto:
    """A fixed graph takes one image of the example's size, and any other takes any number of any size."""
    for name in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    batch = [example] if is_fixed else [example, example]  # torch takes a dimension of 1 to be fixed
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            Pipeline(model.network, model.dpi, model.guard).eval(),
            (torch.from_numpy(np.stack(batch)),),
            input_names=["pixels"],
            output_names=OUTPUTS,
            dynamic_shapes=None if is_fixed else ({0: "images", 1: "height", 2: "width"},),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    graph = program.model_proto
    graph.ir_version = IR_VERSION
    content = graph.graph
    for part in (content, *content.node, *content.input, *content.output, *content.value_info, *content.initializer):
        part.ClearField("metadata_props")  # stack traces with this machine's paths, which IR 8 has no place for
    return graph


def check_against_pytorch(graph: onnx.ModelProto, model: TrainedModel, images: Sequence[np.ndarray]) -> float:
    """Returns the largest difference between their scores.

    A real model is sure that a synthetic print is no live one, and its guard refuses it. So it is the unguarded scores
    that are compared, and as log-odds, in which scores near 0 still differ.
    """
    pipeline = Pipeline(model.network, model.dpi, model.guard).eval()
    with torch.no_grad():
        expected = as_table(pipeline(torch.from_numpy(pixels)[None]) for pixels in images)
    found = as_table(map(Session(graph).run, images))
    if not found.reason.equals(expected.reason) or not np.allclose(
        log_odds(found), log_odds(expected), rtol=1e-3, atol=_TOLERANCE, equal_nan=True
    ):
        raise InputError(f"nothing was written, because the export gives\n{found}\nwhere PyTorch gives\n{expected}")
    return float((found.unguarded_score - expected.unguarded_score).abs().max())


def as_table(outputs: Iterable[Sequence[np.ndarray | torch.Tensor]]) -> pd.DataFrame:
    """One row of OUTPUTS for each image."""
    return pd.DataFrame([[output.item() for output in each] for each in outputs], columns=OUTPUTS)


def log_odds(outputs: pd.DataFrame) -> pd.Series:
    """Clipped where a float64 has too few digits left to tell."""
    return logit(outputs.unguarded_score.clip(1e-300, 1 - 1e-12))
