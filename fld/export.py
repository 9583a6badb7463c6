"""Write a trained run as one ONNX file: 8-bit grey pixels in, liveness score out."""

import argparse
import re
import sys
from pathlib import Path

from fld.console import say
from fld.errors import InputError, short_errors
from fld.machine import lasting_objects
from fld.outputs import Output
from fld.runs.formats import find_model

_LEAST_SIDE, _LARGEST_SIDE = 64, 4096


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("fld export", description=__doc__)
    parser.add_argument("run", help="a run folder or its model.ckpt")
    parser.add_argument("--output", "-o", type=Path, help="default: model.onnx beside the checkpoint")
    parser.add_argument("--size", type=_size, metavar="HxW", help="fix the input to one image of this height and width")
    parser.add_argument("--no-guard", action="store_true", help="also score images that are unlike the training set")
    parser.add_argument("--int8", action="store_true", help="quantise on the run's images, into model-int8.onnx")
    parser.add_argument("--data-root", type=Path, metavar="FOLDER", help="with --int8: where those images are now")
    parser.add_argument(
        "--max-changed", type=int, metavar="N", help="with --int8: validation decisions that may change (default: 0)"
    )
    arguments = parser.parse_args(argv)
    if not arguments.int8 and (arguments.data_root or arguments.max_changed is not None):
        parser.error("--data-root and --max-changed go with --int8")
    if (most_changed := arguments.max_changed or 0) < 0:
        parser.error("--max-changed is a count, from 0 up")
    with short_errors():
        checkpoint = find_model(arguments.run)
        if checkpoint.suffix.lower() == ".onnx":
            raise InputError(f"{checkpoint} is an export already: name the run that it came from")
        path = arguments.output or checkpoint.with_name(checkpoint.stem + ("-int8.onnx" if arguments.int8 else ".onnx"))
        if path.suffix.lower() != ".onnx":
            raise InputError(f"--output must end in .onnx, not {path.name}")
        output = Output(path, is_named=arguments.output is not None, inputs=[checkpoint])
        say(f"Exporting {checkpoint} ...")
        with lasting_objects():
            from fld.inference.exporting import Request, export

        request = Request(
            checkpoint=checkpoint,
            size=arguments.size,
            has_guard=not arguments.no_guard,
            is_int8=arguments.int8,
            data_root=arguments.data_root,
            most_changed=most_changed,
        )
        export(request, output)


def _size(text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"(\d{1,9})[xX](\d{1,9})", text)
    if not sides or not all(_LEAST_SIDE <= int(side) <= _LARGEST_SIDE for side in sides.groups()):
        raise argparse.ArgumentTypeError(
            f"give a height and a width from {_LEAST_SIDE} to {_LARGEST_SIDE}, such as 372x312, not '{text}'"
        )
    return int(sides[1]), int(sides[2])


if __name__ == "__main__":
    main(sys.argv[1:])
