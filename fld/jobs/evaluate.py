"""The jobs of fld.evaluate and fld.calibrate: a trained model meets new samples."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fld.data.inputs import Images, usable_rows
from fld.images.cache import ArrayCache
from fld.inference.checkpoint import TrainedModel
from fld.jobs.hardware import set_up
from fld.jobs.scoring import score_rows
from fld.machine import Share
from fld.runs.folder import RunFolder
from fld.runs.outcome import Outcome


def evaluate(run: RunFolder, loggers: Sequence[Any], share: Share) -> Outcome:
    return _score(run, share, TrainedModel.load(Path(run.config["run"])))


def calibrate(run: RunFolder, loggers: Sequence[Any], share: Share) -> Outcome:
    model = TrainedModel.load(Path(run.config["run"]))
    outcome = _score(run, share, model)
    dpi = float(outcome.scores.dpi.fillna(model.dpi).mode()[0])
    replace(model, threshold=outcome.threshold, dpi=dpi).save(run.path / "model.ckpt")
    return outcome


def _score(run: RunFolder, share: Share, model: TrainedModel) -> Outcome:
    config, samples = run.config, run.samples()
    samples = samples[samples.split != "train"].reset_index(drop=True)
    set_up(run, share).place(model.network)
    images = Images(samples, ArrayCache(config["cache"]["gigabytes"]))
    scores = samples.assign(score=score_rows(model.network, images, np.flatnonzero(usable_rows(samples, images))))
    threshold = model.threshold if config["threshold"] is None else config["threshold"]
    outcome = Outcome.fitted(scores, threshold, model.materials)
    outcome.facts |= {"marks": model.marks_on(samples), "images_seen_in_training": model.seen_in_training(samples)}
    return outcome
