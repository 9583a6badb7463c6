"""From a checkpoint to the files that ship."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx

from fld.console import say
from fld.errors import InputError
from fld.inference.check_images import CheckFolder, Size, draw_check_images
from fld.inference.checkpoint import TrainedModel
from fld.inference.onnx_export import Session, as_table, check_against_pytorch, to_onnx
from fld.inference.onnx_metadata import metadata
from fld.inference.quantising import Images, quantise
from fld.inference.timing import milliseconds
from fld.outputs import Output
from fld.runs.folder import RunFolder
from fld.runs.lineage import run_of


@dataclass
class Request:
    """What the user asked of an export."""

    checkpoint: Path
    size: Size | None
    has_guard: bool
    is_int8: bool
    data_root: Path | None
    most_changed: int


def export(request: Request, output: Output) -> None:
    check_folder, run = CheckFolder(output.path), run_of(request.checkpoint)
    model = TrainedModel.load(request.checkpoint)
    if not request.has_guard:
        model = replace(model, guard=None)
    elif model.guard is None:
        say("Note: this model has no guard, so neither will the file")
    own_images = _images_to_quantise_on(run, request) if request.is_int8 else None

    check_images = draw_check_images(model.dpi, request.size)
    graph = to_onnx(model, check_images[0], is_fixed=request.size is not None)
    print(f"The float export is within {check_against_pytorch(graph, model, check_images):.0e} of PyTorch's scores")
    if own_images:
        quantised, agreement = quantise(graph, own_images, model.threshold, request.most_changed)
        print(f"float32: {_cost(graph, own_images.example())}\nint8:    {_cost(quantised, own_images.example())}")
        print(f"In int8, {agreement}")
        graph = quantised

    onnx.helper.set_model_props(graph, metadata(model.facts, run, request.is_int8))
    with output.open() as file:
        file.write_bytes(graph.SerializeToString())
        check_folder.write(check_images, as_table(map(Session(graph).run, check_images)))
    print(f"Wrote {output.path} ({graph.ByteSize() / 1e6:.1f} MB), and test images in {check_folder.path}")


def _images_to_quantise_on(run: RunFolder | None, request: Request) -> Images:
    if run is None:
        raise InputError(f"--int8 needs the run's images, and {request.checkpoint} is not in its run folder")
    images = Images.of(run.located(request.data_root))
    images.check_present()
    if request.size:
        images.check_size(request.size)
    return images


def _cost(graph: onnx.ModelProto, pixels: np.ndarray) -> str:
    session, (height, width) = Session(graph), pixels.shape
    taken = milliseconds(lambda: session.run(pixels))
    return f"{graph.ByteSize() / 1e6:.2f} MB, {taken:.1f} ms for a {height}x{width} image on one thread"
