"""For each run: export it, compare run, checkpoint and ONNX on its test images, and time ONNX Runtime on one thread."""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import fld
from benchmarks import timing
from fld.images import prints
from fld.images.decoding import decode, read_bytes
from fld.runs.folder import RunFolder

SENSOR_SIZES = [(324, 252), (372, 312), (480, 640), (500, 500), (1000, 1000), (1500, 208)]


def measure(run: Path, scratch: Path) -> str:
    file = scratch / "model.onnx"
    timing.fld("export", run, "--output", file, cache=scratch)
    test = RunFolder(run).scores().query("split == 'test'")
    random = np.random.default_rng(0)
    drawn = [prints.draw_print(random, random, prints.LIVE, prints.SCANNERS[0], size) for size in SENSOR_SIZES]
    onnx = fld.load(file)
    from_onnx, from_checkpoint = (detector.score([*test.path, *drawn]) for detector in (onnx, fld.load(run)))
    gaps = [from_onnx - from_checkpoint, from_onnx[: len(test)] - test.score, from_checkpoint[: len(test)] - test.score]

    pixels, seconds = decode(read_bytes(test.path.iloc[0])), []
    for _ in range(60):
        start = time.perf_counter()
        onnx.score_pixels(pixels)
        seconds.append(time.perf_counter() - start)
    cold = timing.fld("predict", file, test.path.iloc[0], cache=scratch).seconds
    return (
        f"{run.name}: {file.stat().st_size / 1e6:.1f} MB, {1000 * np.median(seconds):.1f} ms at {pixels.shape}, "
        f"cold start {cold:.2f} s, largest score gap {np.abs(np.concatenate(gaps)).max():.1e}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path)
    for run in parser.parse_args().runs:
        with TemporaryDirectory() as folder:
            print(measure(run, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
