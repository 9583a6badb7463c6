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
        out, tables, reused = Path(name) / "out", {}, 0.0
        # The second launch runs only the pruned jobs again, so the others count with their time from the first.
        for prune in ("true", "false"):
            run = fld("train", *GRID, *overrides, f"prune={prune}", f"out={out}", cache=Path(name))
            epochs = sum(len(pd.read_csv(file)) for file in out.glob("*/history.csv"))
            print(f"prune={prune}: {run.seconds + reused:.0f} s, {epochs} epochs", flush=True)
            table = pd.read_csv(out / "results.csv").set_index(["lr", "dropout"])
            tables[f"prune={prune}"] = table.reindex(columns=["status", "rank", "standing", "val_ace", "val_loss"])
            reused = table.seconds[table.status == "finished"].sum()
    print(pd.concat(tables, axis=1).to_string())


if __name__ == "__main__":
    main()
