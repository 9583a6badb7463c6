"""Score images with a trained run or an ONNX file. The exit status is 3 if any image failed."""

import argparse
import csv
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from fld.console import progress, say
from fld.errors import InputError, listing, short_errors
from fld.files import guard_cell
from fld.images.decoding import is_image_name
from fld.inference.detector import Detector, load_detector
from fld.inference.pictures import Picture, each_picture
from fld.machine import lasting_objects, reuse_freed_memory
from fld.outputs import Output
from fld.runs.formats import find_model

SOME_FAILED = 3


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("fld predict", description=__doc__)
    parser.add_argument("model", help="a run folder, a model.ckpt or an ONNX file")
    parser.add_argument("inputs", nargs="+", help="images or folders; with --livdet, text files that list images")
    parser.add_argument("--output", "-o", type=Path, help="default: standard output")
    parser.add_argument(
        "--livdet", action="store_true", help="write LivDet's integers: 50 to 100 is live, -1000 a failure"
    )
    parser.add_argument("--dpi", type=float, help="the images' resolution; default: each file's own tag, or 500")
    parser.add_argument("--no-guard", action="store_true", help="also score images that are unlike the training set")
    arguments = parser.parse_intermixed_args(argv)
    with short_errors():
        skipped: list[Path] = []
        pictures = list((_listed if arguments.livdet else each_picture)(arguments.inputs, skipped))
        if skipped:
            say(f"Skipped {len(skipped)} files that are not images by name: {listing(skipped, most=3)}")
        if not pictures:
            raise InputError(f"no images in {', '.join(arguments.inputs)}")
        model = find_model(arguments.model)
        output = _output(arguments.output, [model, *arguments.inputs, *map(str, pictures)])
        reuse_freed_memory()
        with lasting_objects():
            detector = load_detector(model, not arguments.no_guard, arguments.dpi)
        if detector.facts.marks:
            say(f"Note: this model is marked: {', '.join(detector.facts.marks)}")
        with _opened(output) as stream:
            failures = _write(detector, pictures, stream, arguments.livdet)
        if failures:
            say(f"{failures} of {len(pictures)} images failed")
            sys.exit(SOME_FAILED)


def _write(detector: Detector, pictures: list[Picture], stream: TextIO, is_livdet: bool) -> int:
    """Returns how many failed."""
    rows, failures = csv.writer(stream, lineterminator="\n"), 0
    if not is_livdet:
        rows.writerow(["path", "score", "decision"])
    # In a log a bar would run into the messages, and on the terminal the rows themselves show the progress.
    is_hidden = stream.isatty() or not sys.stderr.isatty()
    for result in progress(detector.predict(pictures), "Scoring", len(pictures), disable=is_hidden, delay=0):
        if is_livdet:
            rows.writerow([livdet_score(result.score, detector.threshold)])
        else:
            rows.writerow([guard_cell(result.path), "" if result.problem else result.score, result.decision])
        stream.flush()
        if result.problem:
            failures += 1
            say(f"{result.path}: {result.problem}")
    return failures


def livdet_score(score: float, threshold: float) -> int:
    """From 0 to 100 with the threshold at 50, rounded down."""
    if math.isnan(score):
        return -1000
    if score < threshold:
        return min(49, math.floor(50 * score / threshold))
    return 100 if threshold >= 1 else math.floor(50 + 50 * (score - threshold) / (1 - threshold))


def _listed(inputs: list[str], skipped: list[Path]) -> Iterator[Picture]:
    """One image per line. A relative path starts from the list's folder if the image is there, or else from here."""
    for file in map(Path, inputs):
        if file.is_dir() or is_image_name(file.name):
            yield from each_picture(file, skipped)
            continue
        try:
            lines = file.read_text(encoding="utf-8-sig").splitlines()
        except UnicodeDecodeError:
            raise InputError(f"{file} is not UTF-8 text") from None
        for name in filter(None, (line.strip().strip('"').replace("\\", "/") for line in lines)):
            if (picture := file.parent / name if (file.parent / name).exists() else Path(name)).is_dir():
                raise InputError(f"{file} lists the folder {name}: LivDet's format has one image per line")
            yield picture


def _output(path: Path | None, inputs: list[str | Path]) -> Output | None:
    if path is None:
        return None
    if any(is_image_name(each.name) or each.suffix.lower() in (".onnx", ".ckpt") for each in (path, path.resolve())):
        raise InputError(f"--output {path} would overwrite an image or a model: name a text file")
    return Output(path, is_named=True, inputs=inputs)


@contextmanager
def _opened(output: Output | None) -> Iterator[TextIO]:
    if output is None:
        yield sys.stdout
        return
    with output.open() as path, path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as stream:
        yield stream


if __name__ == "__main__":
    main(sys.argv[1:])
