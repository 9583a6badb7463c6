"""Time the commands on synthetic sets of several sizes."""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.timing import fld
from fld.images import prints

_DRAWN = 200


def write_set(root: Path, count: int, shape: tuple[int, int], large_every: int = 0) -> None:
    """Drawing is slow, so most images are a drawn print with its own stripe of noise, which makes it a new file."""
    random, textures = np.random.default_rng(0), [prints.LIVE, prints.MATERIALS["gelatin"]]
    drawn = [
        prints.draw_print(random, random, textures[n % 2], prints.SCANNERS[0], shape) for n in range(min(count, _DRAWN))
    ]
    large = [prints.draw_print(random, random, texture, prints.SCANNERS[0], (1000, 1000), 1000) for texture in textures]
    for n in range(count):
        pixels = large[n % 2] if large_every and n // 2 % large_every == 0 else drawn[n % len(drawn)]
        pixels[0] = random.integers(225, 245, pixels.shape[1])
        subject = n // (2 if count < 100 else 10)
        path = root / ("test" if subject % 2 else "train") / ("fake" if n % 2 else "live") / f"{subject}_{n}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path, compress_level=1)
    (root / "SYNTHETIC.txt").touch()


def every_command(root: Path, scratch: Path, names: list[str] | None) -> dict[str, float]:
    data, cache, run = ["data=folder", f"data.root={root}"], scratch / "cache", scratch / "train"
    onnx = scratch / "model.onnx"

    def experiment(command: str, *more: str) -> list[object]:
        return [command, *data, *more, f"out={scratch / command}"]

    commands = {
        "train": experiment("train"),
        "export": ["export", run, "--output", onnx],
        "export --int8": ["export", run, "--int8"],
        "audit": experiment("audit"),
        "probe": experiment("probe", "model=effb0_se"),
        "evaluate": experiment("evaluate", f"run={run}"),
        "predict, ONNX": ["predict", onnx, root],
        "stress, ONNX": ["stress", onnx, "--run", run, "--output", scratch / "stress.csv"],
        "report": ["report", run],
        "explain": ["explain", run],
        "card": ["card", run],
        "dashboard --print": ["dashboard", run, "--print"],
    }
    chosen = {name: words for name, words in commands.items() if name == "train" or name in (names or commands)}
    # An 8-bit file that is not kept, or an image that the guard refuses, takes its time all the same.
    may_fail = ("export --int8", "predict, ONNX")
    return {name: fld(*words, cache=cache, may_fail=name in may_fail).seconds for name, words in chosen.items()}


def commands(counts: list[int], names: list[str] | None, scratch: Path) -> None:
    seconds = {}
    for count in counts:
        folder = scratch / str(count)
        write_set(folder / "data", count, (290, 230))
        seconds[count] = every_command(folder / "data", folder, names)
        print(pd.DataFrame(seconds).round(1), flush=True)
        shutil.rmtree(folder)


def scaling(counts: list[int], scratch: Path) -> None:
    """A short training job from a cold cache, with one image in a hundred at 1000x1000."""
    for count in counts:
        folder = scratch / str(count)
        write_set(folder / "data", count, (160, 128), large_every=100)
        job = ["data=folder", f"data.root={folder}/data", "image_size=96", "epochs=2", f"out={folder}/out"]
        run = fld("train", *job, cache=folder / "cache")
        print(f"{count} images: {run.seconds:.0f} s, peak {run.peak_mb:.0f} MB", flush=True)
        shutil.rmtree(folder)


def million_scores(scratch: Path) -> None:
    random, count = np.random.default_rng(0), 1_000_000
    is_live = random.random(count) < 0.5
    materials = np.where(is_live, "", random.choice(list(prints.MATERIALS), count))
    scores = 1 / (1 + np.exp(-random.normal(4 * is_live - 2)))
    pd.DataFrame({"is_bonafide": is_live, "attack_type": materials, "score": scores}).to_csv(
        scratch / "s.csv", index=False
    )
    print(f"measure, a million scores: {fld('measure', scratch / 's.csv', cache=scratch).seconds:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["commands", "scaling", "scores"])
    parser.add_argument("--images", type=int, nargs="+")
    parser.add_argument("--only", nargs="+", help="for `commands`: the rows to time, besides train")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        if arguments.part == "commands":
            commands(arguments.images or [10, 800, 8000], arguments.only, Path(folder))
        elif arguments.part == "scaling":
            scaling(arguments.images or [4000, 40_000], Path(folder))
        else:
            million_scores(Path(folder))


if __name__ == "__main__":
    main()
