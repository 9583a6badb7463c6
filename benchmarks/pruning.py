"""The learning rate x dropout grid of resnet34_dual, with and without pruning. It never reads the test set."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.timing import fld

GRID = ["-m", "sweep=lr_dropout", "model=resnet34_dual", "test=false"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", help="the data, and anything else for both grids")
    overrides = parser.parse_args().overrides
    with TemporaryDirectory() as name:
        folder, tables = Path(name), {}
        for prune in ("true", "false"):
            out = folder / prune
            run = fld("train", *GRID, *overrides, f"prune={prune}", f"out={out}", cache=folder / f"cache-{prune}")
            epochs = sum(len(pd.read_csv(file)) for file in out.glob("*/history.csv"))
            print(f"prune={prune}: {run.seconds:.0f} s, {epochs} epochs", flush=True)
            tables[prune] = pd.read_csv(out / "results.csv").set_index(["lr", "dropout"])
    shown = ["status", "rank", "standing", "val_ace", "val_loss"]
    print(
        pd.concat(
            {f"prune={prune}": table.reindex(columns=shown) for prune, table in tables.items()}, axis=1
        ).to_string()
    )


if __name__ == "__main__":
    main()
