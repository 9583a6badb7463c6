"""Measure a model's error rates under ordinary and harsh capture changes, and write stress.csv."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from fld.console import say
from fld.errors import InputError, short_errors
from fld.outputs import Output
from fld.runs.formats import find_model

if TYPE_CHECKING:
    import pandas as pd

_TITLES = {"val": "validation", "test": "test", "train": "training", "given": "given"}


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("fld stress", description=__doc__)
    parser.add_argument("model", help="a run folder, a model.ckpt or an ONNX file")
    parser.add_argument(
        "images", nargs="*", help="a labelled folder or table, and any data.KEY=VALUE; default: the run's own images"
    )
    parser.add_argument("--run", type=Path, help="the run whose images to use; default: the one that holds the model")
    parser.add_argument("--data-root", type=Path, help="the folder that the run's images have moved to")
    parser.add_argument("--test", action="store_true", help="use the test images in place of the validation images")
    parser.add_argument("--count", type=int, help="use at most this many images of each class")
    parser.add_argument("--no-guard", action="store_true", help="also score images that are unlike the training set")
    parser.add_argument("--output", "-o", type=Path, help="default: stress.csv beside the model")
    arguments = parser.parse_intermixed_args(argv)
    with short_errors():
        if arguments.images and (arguments.run or arguments.data_root):
            raise InputError("name either images, or a run with --run and --data-root")
        if arguments.count is not None and arguments.count < 1:
            raise InputError(f"--count is at least 1, not {arguments.count}")
        path = arguments.output
        if path and path.suffix and path.suffix.lower() not in (".csv", ".txt"):
            raise InputError(f"--output must end in .csv, not {path.name}")
        _stress(find_model(arguments.model), arguments)


def _stress(model: Path, arguments: argparse.Namespace) -> None:
    from fld.images.header import is_same_scale
    from fld.inference.detector import load_detector
    from fld.inference.stressing import stress
    from fld.launch.stress_images import given_images, images_of_run
    from fld.machine import lasting_objects, reuse_freed_memory

    path, inputs = arguments.output or model.with_name("stress.csv"), [model, *arguments.images]
    output = Output(path, is_named=arguments.output is not None, inputs=inputs)
    if arguments.images:
        samples = given_images(arguments.images, arguments.test)
    else:
        samples = images_of_run(arguments.run or model.parent, arguments.data_root, arguments.test)
    if arguments.count:
        samples = samples.sample(frac=1, random_state=0).groupby("is_bonafide").head(arguments.count)
    reuse_freed_memory()
    with lasting_objects():
        detector = load_detector(model, guard=not arguments.no_guard)
    if detector.facts.marks:
        say(f"Note: this model is marked: {', '.join(detector.facts.marks)}")
    if not is_same_scale(dpi := samples.dpi.mode()[0], detector.facts.dpi):
        say(f"Note: the model trained at {detector.facts.dpi:g} dpi, and these images count as {dpi:g} (data.dpi)")
    has_guard = detector.guard and detector.facts.has_guard
    table = stress(detector, samples).assign(split=samples.split.iloc[0], guard=has_guard, model=model.name)
    output.write_csv(table)
    _show(table, samples, detector.threshold)
    say(f"Wrote {path}")


def _show(table: "pd.DataFrame", samples: "pd.DataFrame", threshold: float) -> None:
    from tabulate import tabulate

    from fld.samples.loading import any_synthetic

    first, live = table.iloc[0], int(samples.is_bonafide.sum())
    kind = f"synthetic {_TITLES[first.split]}" if any_synthetic(samples.path) else _TITLES[first.split]
    print(f"{live} live and {len(samples) - live} spoof {kind} images, at a threshold of {threshold:.4g}")
    if first.split == "train":
        print("The model TRAINED on these images, so the rates are too low. For unseen fingers, add --test")
    percentages = 100 * table[["bpcer", "apcer", "ace", "refused"]].astype(float)
    headers = ["change", "kind", "live rejected\n(BPCER) %", "spoofs accepted\n(APCER) %", "ACE %", "refused %"]
    rows = table[["change", "kind"]].join(percentages.astype(object).where(percentages.notna(), None))
    print("", tabulate(rows, headers, floatfmt=".1f", showindex=False, missingval="-"), "", sep="\n")
    print(f"A refused image counts as rejected. The guard is {'on' if first.guard else 'off'}.")


if __name__ == "__main__":
    main(sys.argv[1:])
