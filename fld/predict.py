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
from fld.errors import InputError, short_errors
from fld.files import atomic, guard_cell
from fld.images.decoding import is_image_name
from fld.inference.detector import Picture, each_picture, load_detector

SOME_FAILED = 3


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("fld predict", description=__doc__)
    parser.add_argument("model", help="a run folder, a model.ckpt or an ONNX file")
    parser.add_argument("inputs", nargs="+", help="images or folders; with --livdet, text files that list images")
    parser.add_argument("--output", "-o", type=Path, help="default: standard output")
    parser.add_argument(
        "--livdet", action="store_true", help="write LivDet's integers: 50 to 100 is live, -1000 a failure"
    )
    arguments = parser.parse_intermixed_args(argv)
    with short_errors():
        pictures = _listed(arguments.inputs) if arguments.livdet else list(each_picture(arguments.inputs))
        if not pictures:
            raise InputError(f"no images in {', '.join(arguments.inputs)}")
        _check_output(arguments.output, arguments.inputs)
        detector, failures = load_detector(arguments.model), 0
        with _opened(arguments.output) as stream:
            rows = csv.writer(stream, lineterminator="\n")
            if not arguments.livdet:
                rows.writerow(["path", "score", "decision"])
            is_hidden = arguments.output is None and sys.stdout.isatty()  # the rows themselves show the progress
            for result in progress(detector.predict(pictures), "Scoring", len(pictures), disable=is_hidden):
                if arguments.livdet:
                    rows.writerow([livdet_score(result.score, detector.threshold)])
                else:
                    rows.writerow([guard_cell(result.path), "" if result.problem else result.score, result.decision])
                stream.flush()
                if result.problem:
                    failures += 1
                    say(f"{result.path}: {result.problem}")
        if failures:
            say(f"{failures} of {len(pictures)} images failed")
            sys.exit(SOME_FAILED)


def livdet_score(score: float, threshold: float) -> int:
    """From 0 to 100 with the threshold at 50, rounded down."""
    if math.isnan(score):
        return -1000
    if score < threshold:
        return min(49, math.floor(50 * score / threshold))
    return 100 if threshold >= 1 else math.floor(50 + 50 * (score - threshold) / (1 - threshold))


def _listed(inputs: list[str]) -> list[Picture]:
    """One image per line. A relative path starts from the list's folder if the image is there, or else from here."""
    pictures: list[Picture] = []
    for listing in map(Path, inputs):
        if listing.is_dir() or is_image_name(listing.name):
            pictures += each_picture(listing)
            continue
        try:
            lines = listing.read_text(encoding="utf-8-sig").splitlines()
        except UnicodeDecodeError:
            raise InputError(f"{listing} is not UTF-8 text") from None
        for name in filter(None, (line.strip().strip('"').replace("\\", "/") for line in lines)):
            if (picture := listing.parent / name if (listing.parent / name).exists() else Path(name)).is_dir():
                raise InputError(f"{listing} lists the folder {name}: LivDet's format has one image per line")
            pictures.append(picture)
    return pictures


def _check_output(output: Path | None, inputs: list[str]) -> None:
    if output and (is_image_name(output.name) or output.suffix in (".onnx", ".ckpt") or output in map(Path, inputs)):
        raise InputError(f"--output {output} would overwrite an input: name a new text file")


@contextmanager
def _opened(output: Path | None) -> Iterator[TextIO]:
    if output is None:
        yield sys.stdout
        return
    with atomic(output) as scratch, scratch.open("w", encoding="utf-8", errors="surrogateescape", newline="") as stream:
        yield stream


if __name__ == "__main__":
    main(sys.argv[1:])
