"""Write one page about a run for a reviewer or a test lab, in the terms of ISO/IEC 30107-3."""

import argparse
import sys
from pathlib import Path

from fld.errors import InputError, listing, short_errors
from fld.outputs import Output


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("fld card", description=__doc__)
    parser.add_argument("run", type=Path, help="the folder of a trained, calibrated or evaluated run")
    parser.add_argument("--output", "-o", type=Path, help="default: card.html in the run folder")
    arguments = parser.parse_args(argv)
    with short_errors():
        from fld.inference.timing import time_model
        from fld.reporting.card_page import card_page, judged_model
        from fld.runs.folder import RunFolder

        folder = arguments.run.expanduser()
        if folder.suffix.lower() == ".onnx":
            raise InputError("a card needs scored images: run fld evaluate on that file, and name its run folder")
        runs = RunFolder.all_in(folder.parent if folder.name == "model.ckpt" else folder)
        finished = [run for run in runs if run.status == "finished"]
        if not finished:
            raise InputError(f"{folder} holds no finished run")
        if len(finished) > 1:
            raise InputError(f"{folder} holds several runs; name one of {listing(run.path.name for run in finished)}")
        run = finished[0]
        path = arguments.output or run.path / "card.html"
        if path.suffix.lower() != ".html":
            raise InputError(f"--output must end in .html, not {path.name}")
        output = Output(path, is_named=arguments.output is not None)
        model = judged_model(run)
        output.write_text(card_page(run, time_model(model, run.located()) if model else None))
        print(f"Wrote {path}")


if __name__ == "__main__":
    main(sys.argv[1:])
