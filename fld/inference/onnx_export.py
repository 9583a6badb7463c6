"""Writing a trained model as one ONNX file, which is kept only if it agrees with PyTorch."""

import logging
import warnings
from pathlib import Path

import numpy as np
import torch

from fld.errors import InputError
from fld.files import atomic
from fld.images import prints
from fld.inference.checkpoint import TrainedModel
from fld.inference.detector import load_onnx
from fld.inference.pipeline import Pipeline
from fld.runs.formats import FORMAT

TOLERANCE = 0.005
_CHECK_SIZES = [(372, 312), (324, 252), (480, 640), (160, 128)]


def export(model: TrainedModel, output: Path) -> float:
    """Returns the largest difference between the file's scores and PyTorch's."""
    pipeline = Pipeline(model.network, model.dpi).eval()
    zoom = max(1, round(model.dpi / 500))
    random = np.random.default_rng(0)
    images = [
        prints.draw_print(random, random, texture, prints.SCANNERS[0], (height * zoom, width * zoom), model.dpi)
        for (height, width), texture in zip(_CHECK_SIZES, [prints.LIVE, *prints.MATERIALS.values()], strict=False)
    ]
    program = _traced(pipeline, torch.from_numpy(np.stack([images[0]] * 2)))
    program.model.metadata_props.update(
        format=str(FORMAT),
        threshold=repr(model.threshold),
        polarity="higher is live: accept when score >= threshold; NaN means no finger, and is never accepted",
        input="pixels: uint8 grey, (images, height, width), at the sensor's size",
        dpi=f"{model.dpi:g}",
        trained_on="synthetic prints" if model.is_synthetic else "real prints",
    )
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths

    with atomic(output) as scratch:
        scratch.write_bytes(program.model_proto.SerializeToString())
        images.append(np.full_like(images[0], 255))
        exported, expected = load_onnx(scratch).score(images), np.array([pipeline.score(image) for image in images])
        if not np.allclose(exported, expected, rtol=0, atol=TOLERANCE, equal_nan=True):
            raise InputError(f"the export scores {exported} where PyTorch scores {expected}, so it was not written")
    return float(np.nanmax(np.abs(exported - expected)))


def _traced(pipeline: Pipeline, example: torch.Tensor) -> torch.onnx.ONNXProgram:
    for name in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            pipeline,
            (example,),
            input_names=["pixels"],
            output_names=["score"],
            dynamic_shapes=({0: "images", 1: "height", 2: "width"},),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    return program
