"""`make bench`: fld beside the stock script, on the same images. Run it on an idle machine."""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.timing import fld, timed
from fld.runs.folder import RunFolder

EPOCHS = 30


def stock(samples: Path, model: str, epochs: int, workers: int, *flags: str, huge_pages: bool = False) -> dict:
    arguments = [samples, model, "--epochs", epochs, "--workers", workers, *flags]
    run = timed("-m", "benchmarks.stock", *arguments, THP_MEM_ALLOC_ENABLE=int(huge_pages), NO_ALBUMENTATIONS_UPDATE=1)
    return json.loads(run.output.splitlines()[-1]) | {"seconds": run.seconds}


def show(what: str, theirs: float, ours: float, note: str = "") -> None:
    print(f"{what:<52} stock {theirs:7.1f} s   fld {ours:6.1f} s   {theirs / ours:5.1f}x  {note}", flush=True)


def frozen_backbone(data: list[str], scratch: Path, huge_page_epochs: int) -> None:
    grid = ["-m", "lr=0.01,0.001,0.0001", "dropout=0.1,0.2,0.3"]
    one = fld("train", *data, f"out={scratch}/one", cache=scratch / "cold-1").seconds
    nine = fld("train", *grid, *data, f"out={scratch}/nine", cache=scratch / "cold-2").seconds
    samples, ace = next(scratch.glob("one/*/samples.csv")), pd.read_csv(scratch / "one/results.csv").test_ace[0]
    workers = min((0, 2), key=lambda count: stock(samples, "effb0_se", 1, count, "--no-test")["epoch_seconds"])
    for huge_pages, epochs in ((False, EPOCHS), (True, huge_page_epochs)):
        theirs = stock(samples, "effb0_se", epochs, workers, huge_pages=huge_pages)
        seconds = theirs["seconds"] + (EPOCHS - epochs) * theirs["epoch_seconds"]
        note = f"ACE {theirs['ace']:.2%} and {ace:.2%}" if epochs == EPOCHS else f"stock extended from {epochs} epochs"
        suffix = ", huge pages for both" * huge_pages
        show(f"effb0_se, one run{suffix}", seconds, one, f"{workers} workers; {note}")
        show(f"effb0_se, nine jobs{suffix}", 9 * seconds, nine, "stock is nine times one run")


def trained_backbone(data: list[str], scratch: Path) -> None:
    """One epoch, with its validation and checkpoint."""
    ours = {}
    for precision in ("auto", "32-true"):
        if precision not in ours:
            job = ["model=resnet50_dual", "epochs=1", "test=false", f"trainer.precision={precision}"]
            fld("train", *data, *job, f"out={scratch}/{precision}", cache=scratch / f"cold-{precision}")
            (run,) = RunFolder.all_in(scratch / precision)
            ours[run.config["environment"]["precision"]] = run.metrics["training_seconds"]
    samples = run.path / "samples.csv"
    plain = {count: stock(samples, "resnet50_dual", 1, count, "--no-test")["epoch_seconds"] for count in (0, 2)}
    workers = min(plain, key=plain.__getitem__)
    paged = stock(samples, "resnet50_dual", 1, workers, "--no-test", huge_pages=True)["epoch_seconds"]
    for precision, seconds in ours.items():
        show(f"resnet50_dual epoch, {precision}", plain[workers], seconds, f"{workers} workers")
        show(f"resnet50_dual epoch, {precision}, huge pages for both", paged, seconds)


def quick_answers(scratch: Path) -> None:
    for arguments in (["--help"], ["--cfg", "job"], ["epoch=3"], ["data=folder", f"data.root={scratch}/missing"]):
        seconds = sorted(fld("train", *arguments, cache=scratch, may_fail=True).seconds for _ in range(3))[1]
        print(f"fld.train {' '.join(arguments)[:42]:<42} {seconds:.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="a folder for data=folder; default: synthetic prints")
    parser.add_argument("--huge-page-epochs", type=int, default=EPOCHS, help="shorten the second stock run")
    parser.add_argument("--only", choices=["frozen", "trained"])
    arguments = parser.parse_args()
    data = ["data=folder", f"data.root={arguments.data}"] if arguments.data else []
    print(f"On {arguments.data or 'synthetic prints'}", file=sys.stderr)
    with TemporaryDirectory() as folder:
        quick_answers(Path(folder))
        if arguments.only != "trained":
            frozen_backbone(data, Path(folder), arguments.huge_page_epochs)
        if arguments.only != "frozen":
            trained_backbone(data, Path(folder))


if __name__ == "__main__":
    main()
