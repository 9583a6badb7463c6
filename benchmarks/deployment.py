"""For each run: export it, compare run, checkpoint and ONNX on its test images, and time ONNX Runtime on one thread."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import fld
from benchmarks import timing
from fld.images import prints
from fld.inference.timing import time_model
from fld.metrics.rates import rates
from fld.runs.folder import RunFolder

SENSOR_SIZES = [(324, 252), (372, 312), (480, 640), (500, 500), (1000, 1000), (1500, 208)]


def measure(run: RunFolder, scratch: Path) -> str:
    file = scratch / "model.onnx"
    timing.fld("export", run.path, "--output", file, cache=scratch)
    test = run.scores().query("split == 'test'")
    random = np.random.default_rng(0)
    drawn = [prints.draw_print(random, random, prints.LIVE, prints.SCANNERS[0], size) for size in SENSOR_SIZES]
    from_onnx, from_checkpoint = (fld.load(each, guard=False).score([*test.path, *drawn]) for each in (file, run.path))
    gaps = [from_onnx - from_checkpoint, from_onnx[: len(test)] - test.score, from_checkpoint[: len(test)] - test.score]
    cold = timing.fld("predict", file, test.path.iloc[0], "--no-guard", cache=scratch).seconds
    return f"{cost(run, file)}, cold start {cold:.2f} s, largest score gap {np.abs(np.concatenate(gaps)).max():.1e}"


def measure_int8(run: RunFolder, scratch: Path) -> str:
    file = scratch / "int8.onnx"
    timing.fld("export", run.path, "--int8", "--output", file, cache=scratch, may_fail=True)
    if not file.exists():
        return "refused"
    test, threshold = run.scores().query("split == 'test'"), run.metrics["threshold"]
    scores = fld.load(file, guard=False).score(test.path)
    changed = ((scores >= threshold) != (test.score >= threshold)).sum()
    before, after = run.metrics["test"]["ace"], rates(test.assign(score=scores), threshold)["ace"]
    return f"{cost(run, file)}, {changed} of {len(test)} test decisions change, ACE from {before:.2%} to {after:.2%}"


def cost(run: RunFolder, file: Path) -> str:
    taken = time_model(file, run.samples())
    return f"{file.stat().st_size / 1e6:.2f} MB, {taken.milliseconds:.1f} ms at {taken.size}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--int8", action="store_true", help="measure the 8-bit export too")
    arguments = parser.parse_args()
    for run in map(RunFolder, arguments.runs):
        with TemporaryDirectory() as folder:
            print(f"{run.path.name}: {measure(run, Path(folder))}", flush=True)
            if arguments.int8:
                print(f"{run.path.name}, int8: {measure_int8(run, Path(folder))}", flush=True)


if __name__ == "__main__":
    main()
