"""What the guards of trained runs refuse: their own test prints, harsh changes of the spoofs, and pictures.

python -m benchmarks.guard RUN...
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import fld
from fld.images import prints
from fld.images.changes import HARSH
from fld.images.decoding import decode, read_bytes
from fld.inference.detector import Detector
from fld.runs.folder import RunFolder
from fld.runs.formats import find_model
from tests.inference.not_prints import KINDS, not_a_print


def outcomes(detector: Detector, images: list[np.ndarray]) -> str:
    detector.expect(len(images))
    readings = pd.DataFrame(detector.map(lambda pixels: detector.read(pixels, detector.facts.dpi), images))
    is_accepted, passes = readings.score >= detector.threshold, readings.problem == ""
    return f"{is_accepted.sum()} / {passes.sum()} / {(is_accepted & passes).sum()}"


def column(run: RunFolder) -> dict[str, str]:
    test, detector, random = run.scores().query("split == 'test'"), fld.load(run.path), np.random.default_rng(0)
    live, spoofs = (
        [decode(read_bytes(path)) for path in test.path[test.is_bonafide == kind]] for kind in (True, False)
    )
    shape, textures = live[0].shape, [prints.LIVE, *prints.MATERIALS.values()]
    sets = {"live": live, "spoofs": spoofs}
    sets |= {f"spoofs, {name}": [change(each, random) for each in spoofs] for name, change in HARSH.items()}
    sets |= {kind: [not_a_print(kind, 1000 + seed, shape) for seed in range(50)] for kind in KINDS}
    sets["synthetic prints"] = [
        prints.draw_print(random, random, texture, scanner, shape)
        for texture in textures * 20
        for scanner in prints.SCANNERS
    ]
    return {f"{name} ({len(images)})": outcomes(detector, images) for name, images in sets.items()}


if __name__ == "__main__":
    runs = [RunFolder(find_model(Path(path)).parent) for path in sys.argv[1:]]
    print("Images that the network accepts / that pass the guard / that are live in the end")
    print(pd.DataFrame({run.job.label: column(run) for run in runs}).to_markdown())
