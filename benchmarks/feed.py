"""How many training inputs one loader worker delivers each second, on 500x500 prints."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import fld
from benchmarks.commands import write_set

INPUTS = {"augmented images": "model=resnet34", "patches": "model=native_patch"}


def rate(model: str, root: Path) -> float:
    """Over the epochs after the first, in which the worker reads the images."""
    _, data = fld.build(model, "pretrained=false", "data=folder", f"data.root={root}", "hardware.workers=1")
    loader, count = data.train_dataloader(), 0
    list(loader)
    start = time.perf_counter()
    while (seconds := time.perf_counter() - start) < 4:
        loader.sampler.set_epoch(count)
        count += sum(len(batch.row) for batch in loader)
    return count / seconds


def main() -> None:
    with TemporaryDirectory() as folder:
        write_set(Path(folder), 400, (500, 500))
        for name, model in INPUTS.items():
            print(f"{rate(model, Path(folder)):.0f} {name} a second", flush=True)


if __name__ == "__main__":
    main()
