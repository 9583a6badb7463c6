"""From a checkpoint to the files that ship."""

from dataclasses import dataclass, replace
from pathlib import Path

import onnx

from fld.inference.check_images import CheckFolder, Size, draw_check_images
from fld.inference.checkpoint import TrainedModel
from fld.inference.onnx_export import Session, as_table, check_against_pytorch, to_onnx
from fld.inference.onnx_metadata import metadata
from fld.outputs import Output
from fld.runs.folder import RunFolder


@dataclass
class Request:
    """What the user asked of an export."""

    checkpoint: Path
    size: Size | None
    has_guard: bool


def export(request: Request, output: Output) -> None:
    check_folder, run = CheckFolder(output.path), run_of(request.checkpoint)
    model = TrainedModel.load(request.checkpoint)
    if not request.has_guard:
        model = replace(model, guard=None)
    images = draw_check_images(model.dpi, request.size)
    graph = to_onnx(model, images[0], is_fixed=request.size is not None)
    difference = check_against_pytorch(graph, model, images)

    onnx.helper.set_model_props(graph, metadata(model.facts, run, is_int8=False))
    with output.open() as file:
        file.write_bytes(graph.SerializeToString())
        check_folder.write(images, as_table(map(Session(graph).run, images)))
    print(f"Wrote {output.path} ({graph.ByteSize() / 1e6:.1f} MB), within {difference:.0e} of PyTorch's scores")
    print(f"Wrote test images and their expected outputs into {check_folder.path}")


def run_of(checkpoint: Path) -> RunFolder | None:
    """None for a checkpoint that was copied out of its run, even into another."""
    run = RunFolder(checkpoint.parent)
    return run if checkpoint.name == "model.ckpt" and run.status == "finished" else None
