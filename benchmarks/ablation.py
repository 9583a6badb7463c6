"""Compare recipes on a training folder alone, under a deliberately hard split.

The spoof fingers are parted into a darker and a lighter cluster, and the live fingers alternate. Each half trains a
model that is scored on the other, so every figure is on unseen fingers and on a cluster of spoofs left out.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import fld
from benchmarks import timing
from fld.files import digest
from fld.images.decoding import decode, read_bytes
from fld.metrics.rates import rates
from fld.samples.folders import scan

TEXTURE = "model=texture cv=null"
RECIPES = {
    "texture": TEXTURE,
    "texture without attacks": f"{TEXTURE} attacks=null",
    "texture without changed views": f"{TEXTURE} augment=false",
    "effb0_se": "model=effb0_se",
}


def halves(samples: pd.DataFrame) -> pd.Series:
    middles = (pixels[len(pixels) // 4 : -len(pixels) // 4] for pixels in samples.pixels)
    grey = pd.Series([middle.mean() for middle in middles]).groupby([samples.is_bonafide, samples.subject]).mean()
    live, spoof = grey[True], grey[False]
    is_first = {True: pd.Series(np.arange(len(live)) % 2 == 0, live.index), False: spoof < spoof.median()}
    return pd.Series([is_first[row.is_bonafide][row.subject] for row in samples.itertuples()])


def figures(samples: pd.DataFrame, overrides: list[str], scratch: Path) -> dict[str, float]:
    scratch.mkdir(parents=True, exist_ok=True)
    table = scratch / "half.csv"
    samples.drop(columns="pixels").to_csv(table, index=False)
    job = ["data=table", f"data.file={table}", "split.val_share=0", "logger=csv", "hardware.threads=1"]
    timing.fld("train", *job, *overrides, f"out={scratch}/out", cache=scratch.parent / "cache")
    detector, held_out = fld.load(scratch / "out", guard=False), samples[samples.split == "test"]
    plain = rates(pd.read_csv(next(scratch.glob("out/*/scores.csv"))).fillna({"attack_type": ""}), 0.5)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    thickened = detector.score(cv2.erode(pixels, cross) for pixels in held_out.pixels[~held_out.is_bonafide][::2])
    return {name: plain[name] for name in ("ace", "apcer", "bpcer", "eer")} | {"thickened": np.mean(thickened >= 0.5)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("training_folder")
    parser.add_argument("--out", type=Path, default=Path("runs/ablation"))
    parser.add_argument("--recipe", action="append", help="overrides in quotes; default: those in the docs")
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    samples = scan(arguments.training_folder, {}, r"([^/_]+)_[^/]*$")
    samples["pixels"] = [decode(read_bytes(path)) for path in samples.path]
    is_first = halves(samples)
    recipes = {recipe: recipe for recipe in arguments.recipe} if arguments.recipe else RECIPES
    splits = [samples.assign(split=np.where(is_first == side, "train", "test")) for side in (False, True)]
    for name, recipe in recipes.items():
        folds = []
        for seed in range(arguments.seeds):
            overrides = [*recipe.split(), f"seed={seed}"]
            folders = [arguments.out / f"{digest(overrides)[:8]}-{half}" for half in (0, 1)]
            with ThreadPoolExecutor() as pool:
                folds += pool.map(figures, splits, [overrides] * 2, folders)
        print(name, (100 * pd.DataFrame(folds).mean()).round(2).to_dict(), flush=True)


if __name__ == "__main__":
    main()
