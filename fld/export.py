"""Write a trained run as one ONNX file: 8-bit grey pixels in, liveness score out."""

import argparse
import re
import sys
from pathlib import Path

from fld.console import say
from fld.errors import InputError, short_errors
from fld.outputs import Output
from fld.runs.formats import find_model

_LEAST_SIDE, _LARGEST_SIDE = 64, 4096


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("fld export", description=__doc__)
    parser.add_argument("run", help="a run folder or its model.ckpt")
    parser.add_argument("--output", "-o", type=Path, help="default: model.onnx beside the checkpoint")
    parser.add_argument("--size", type=_size, metavar="HxW", help="fix the input to one image of this height and width")
    parser.add_argument("--no-guard", action="store_true", help="also score images that are unlike the training set")
    arguments = parser.parse_args(argv)
    with short_errors():
        checkpoint = find_model(arguments.run)
        if checkpoint.suffix.lower() == ".onnx":
            raise InputError(f"{checkpoint} is an export already: name the run that it came from")
        path = arguments.output or checkpoint.with_suffix(".onnx")
        if path.suffix.lower() != ".onnx":
            raise InputError(f"--output must end in .onnx, not {path.name}")
        output = Output(path, is_named=arguments.output is not None, inputs=[checkpoint])
        say(f"Exporting {checkpoint} ...")
        from fld.inference.exporting import Request, export

        export(Request(checkpoint, arguments.size, has_guard=not arguments.no_guard), output)


def _size(text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"(\d{1,9})[xX](\d{1,9})", text)
    if not sides or not all(_LEAST_SIDE <= int(side) <= _LARGEST_SIDE for side in sides.groups()):
        raise argparse.ArgumentTypeError(
            f"give a height and a width from {_LEAST_SIDE} to {_LARGEST_SIDE}, such as 372x312, not '{text}'"
        )
    return int(sides[1]), int(sides[2])


if __name__ == "__main__":
    main(sys.argv[1:])
