"""This checkout beside another one of fld, on the same images and from a cold cache. Run it on an idle machine."""

import argparse
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.commands import write_set
from benchmarks.timing import fld

Work = Callable[[Path | None, Path], dict[str, float]]  # from a checkout and a scratch folder to seconds by name


def compare(work: Work, other: Path) -> None:
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        theirs, ours = work(other, Path(first)), work(None, Path(second))
    for name, seconds in ours.items():
        print(
            f"{name:<32} other {theirs[name]:7.2f} s   this {seconds:7.2f} s   {theirs[name] / seconds:.2f}x",
            flush=True,
        )


def pooling(prints: Path, epochs: int) -> Work:
    def work(source: Path | None, scratch: Path) -> dict[str, float]:
        job = [
            "-m",
            "model=resnet50_dual",
            "pool=max,avg,stoch",
            f"epochs={epochs}",
            "data=folder",
            f"data.root={prints}/Alpha",
        ]
        seconds = fld("train", *job, f"out={scratch}/out", cache=scratch, source=source).seconds
        images = (pd.read_csv(next(scratch.glob("out/*/samples.csv"))).split == "train").sum()
        print(f"{source or 'This checkout'} trains on {images} images")
        return {"the pooling sweep": seconds, "the same, per training image": seconds / images}

    return work


def scoring(images: Path) -> Work:
    def work(source: Path | None, scratch: Path) -> dict[str, float]:
        seconds, data = {}, ["data=folder", f"data.root={images}"]
        for model in ("native_patch", "effb0_se"):
            run, cache = scratch / model, scratch / f"cache-{model}"
            small = ["data=folder", f"data.root={images.with_name('few')}", "epochs=1"]
            fld("train", f"model={model}", *small, f"out={run}", cache=cache, source=source)
            seconds[f"predict, {model}"] = fld(
                "predict", run, images, cache=cache, source=source, may_fail=True
            ).seconds
            job = [f"run={run}", *data, f"out={run}-evaluated"]
            seconds[f"evaluate, {model}"] = fld("evaluate", *job, cache=cache, source=source).seconds
        return seconds

    return work


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="a checkout, such as one of the last release")
    parser.add_argument("part", choices=["pooling", "scoring"])
    parser.add_argument("--epochs", type=int, default=20, help="for `pooling`")
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        if arguments.part == "pooling":
            fld("synthesize", folder / "prints", cache=folder)
            compare(pooling(folder / "prints", arguments.epochs), arguments.other)
        else:
            write_set(folder / "few", 200, (372, 312))
            write_set(folder / "many", 4000, (372, 312))
            (folder / "many/train").rename(folder / "many/testing")  # so that evaluate scores them all
            compare(scoring(folder / "many"), arguments.other)


if __name__ == "__main__":
    main()
