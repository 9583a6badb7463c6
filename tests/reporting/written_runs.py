"""Run folders made from drawn scores, so that a report of fifty jobs needs no training."""

import numpy as np
import pandas as pd

from fld.files import digest, write_csv
from fld.metrics.scores import liveness
from fld.runs.folder import RunFolder
from fld.runs.outcome import Outcome, finish

MATERIALS = ["ecoflex", "gelatin", "latex"]
EPOCHS, KEPT_EPOCH = 10, 7


def samples_of(subjects=30, sensors=("Alpha",), fold=0):
    """Three live prints and three spoofs of each subject. A third of the subjects is in each split."""
    rows = [
        (f"/prints/{sensor}/{subject}_{number}.png", sensor, f"{sensor}/{subject}", split, not material, material)
        for sensor in sensors
        for subject in range(subjects)
        for split in [["train", "val", "test"][(subject + fold) % 3]]
        for number, material in enumerate(["", "", "", *MATERIALS])
    ]
    table = pd.DataFrame(rows, columns=["path", "sensor", "subject", "split", "is_bonafide", "attack_type"])
    return table.assign(file_digest=table.path, pixel_digest=table.path, dpi=500.0, compression="", fold=np.nan)


def write_run(
    out, swept=None, *, val=3.0, test=None, noise=0, samples=None, untyped=None, job=None, facts=None, end=""
):
    """`val` and `test` say how far the classes lie apart, in standard deviations. `end` is "failed" or "pruned"."""
    swept, samples = swept or {}, samples_of() if samples is None else samples
    config = {"seed": 0, "lr": 0.001, "threshold": 0.5, "data": {"root": "/prints"}, "split": {}}
    choices = {"model": "resnet34", "data": "folder", "split": "official"}
    for key, value in (swept | (untyped or {})).items():
        group, _, name = key.rpartition(".")
        (choices if key in choices else config[group] if group else config)[name] = value
    config["model"] = {"name": choices["model"], "lr": config["lr"]}
    record = {
        "command": "train",
        "choices": choices,
        "typed": list(swept),
        "swept": list(swept),
        "planned": len(list(out.glob("*/config.yaml"))),
        "images": digest(samples.to_numpy().tolist())[:8],
        "sensor": samples.sensor.iloc[0],
        "marks": ["synthetic"],
        "repeat": " ".join(["fld train", *(f"{key}={value}" for key, value in swept.items())]),
    } | (job or {})
    run = RunFolder(out / f"job-{record['planned']}")
    run.write_samples(samples)
    run.write_config(config | {"job": record})
    if end == "failed":
        run.write_error("RuntimeError: out of memory\n\nTraceback")
        return run

    random = np.random.default_rng(noise)
    epochs = np.arange(1, 4 if end == "pruned" else EPOCHS + 1)
    loss = 0.7 / (1 + val * epochs / 4) * random.uniform(0.85, 1.15, len(epochs))
    history = {"epoch": epochs, "train_loss": 0.8 * loss, "val_loss": loss, "val_ace": 0.6 * loss}
    write_csv(run.path / "history.csv", pd.DataFrame(history))
    if end == "pruned":
        (run.path / "pruned.txt").write_text("pruned after epoch 3 of 10")
        return run

    scored = samples.assign(split=samples.split.replace("train", "val")) if config.get("cv") else samples
    scored = scored[scored.split != "train"]
    distance = np.where(scored.split == "val", val, val if test is None else test)
    logits = np.where(scored.is_bonafide, -distance, distance) / 2 + random.normal(size=len(scored))
    outcome = Outcome.fitted(scored.assign(score=liveness(logits)), config["threshold"], MATERIALS)
    outcome.facts |= {"epoch": KEPT_EPOCH} | (facts or {})
    finish(run, outcome, seconds=1)
    return run
