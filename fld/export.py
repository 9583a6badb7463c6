"""Write a trained run as one ONNX file: 8-bit grey pixels in, liveness score out."""

import argparse
import sys
from pathlib import Path

from fld.console import say
from fld.errors import InputError, short_errors
from fld.runs.formats import find_model


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("fld export", description=__doc__)
    parser.add_argument("run", help="a run folder or its model.ckpt")
    parser.add_argument("--output", "-o", type=Path, help="default: model.onnx beside the checkpoint")
    arguments = parser.parse_args(argv)
    with short_errors():
        checkpoint = find_model(arguments.run)
        output = arguments.output or checkpoint.with_suffix(".onnx")
        if output.suffix.lower() != ".onnx":
            raise InputError(f"--output must end in .onnx, not {output.name}")
        say(f"Exporting {checkpoint} ...")
        from fld.inference.checkpoint import TrainedModel
        from fld.inference.onnx_export import export

        difference = export(TrainedModel.load(checkpoint), output)
        print(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB), within {difference:.0e} of PyTorch's scores")


if __name__ == "__main__":
    main(sys.argv[1:])
