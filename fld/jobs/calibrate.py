"""The job of fld.calibrate: a new threshold and a new guard for a trained network."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fld.console import say
from fld.data.inputs import Images
from fld.errors import InputError
from fld.images.cache import ArrayCache
from fld.images.changes import CaptureChanges
from fld.inference.checkpoint import LENIENT, TrainedModel
from fld.jobs.evaluate import evaluate_checkpoint, samples_to_score
from fld.jobs.guarding import fit_guard
from fld.machine import Share
from fld.runs.folder import RunFolder
from fld.runs.outcome import Outcome

_LEAST_SPOOFS = 10  # fewer new ones cannot vouch for a threshold
_MARKEDLY_MORE = 0.05  # of the run's validation spoofs
_UNCHECKED = "cannot be checked, since the run has no validation spoofs"


def calibrate(run: RunFolder, loggers: Sequence[Any], share: Share) -> Outcome:
    path = Path(run.config["run"])
    if path.suffix.lower() == ".onnx":
        raise InputError("an ONNX file cannot be calibrated: name the run that it was exported from, then export again")
    model, samples = TrainedModel.load(path), samples_to_score(run)
    outcome = evaluate_checkpoint(run, share, replace(model, guard=None), samples)
    scored = outcome.scores.dropna(subset="score")
    new = scored[scored.split == "val"]
    if new.empty:
        raise InputError("no image outside the test set can be scored, so there is nothing to calibrate on")

    marks = [mark for mark in model.marks if mark != LENIENT]
    if _is_lenient(model, outcome.threshold, new, _validation_spoofs(path), run.config["allow_lenient"]):
        marks.append(LENIENT)
    others = [mark for mark in outcome.facts["marks"] if mark != LENIENT]
    outcome.facts["marks"] = list(dict.fromkeys([*others, *marks]))

    # The network still knows the capture changes that it trained on.
    settings = model.guard.capture_changes if model.guard else None
    images = Images(samples, ArrayCache(run.config["cache"]["gigabytes"]))
    changes = CaptureChanges(**settings) if settings else None
    guard, refused = fit_guard(samples, images, new.index.to_numpy(), scored.index.to_numpy(), changes, settings)
    outcome.add_refusals(refused)
    replace(
        model,
        threshold=outcome.threshold,
        dpi=float(new.dpi.mode()[0]),
        is_synthetic=model.is_synthetic or "synthetic" in run.job.marks,
        marks=marks,
        guard=guard,
    ).save(run.path / "model.ckpt")
    return outcome


def _is_lenient(
    model: TrainedModel, threshold: float, new: pd.DataFrame, old_spoofs: pd.Series, is_allowed: bool
) -> bool:
    """Print what the new threshold changes. Live prints alone can always be let in, at the cost of every spoof."""
    live, spoofs = new.score[new.is_bonafide], new.score[~new.is_bonafide]
    thresholds = np.array([model.threshold, threshold])
    say(f"Threshold: {model.threshold:.4g} before, {threshold:.4g} now")
    for title, is_wrong in {
        "New live prints rejected": live.to_numpy()[:, None] < thresholds,
        "New spoofs accepted": spoofs.to_numpy()[:, None] >= thresholds,
        "The run's own validation spoofs accepted": old_spoofs.to_numpy()[:, None] >= thresholds,
    }.items():
        if len(is_wrong):
            before, now = is_wrong.mean(0)
            say(f"{title}: {before:.1%} before, {now:.1%} now, of {len(is_wrong)}")

    if len(spoofs) >= _LEAST_SPOOFS:
        return False
    let_in = old_spoofs.between(threshold, model.threshold, inclusive="left")
    if threshold >= model.threshold or (len(let_in) and let_in.mean() <= _MARKEDLY_MORE):
        return LENIENT in model.marks
    if not is_allowed:
        risk = f"lets in {let_in.mean():.0%} more of the run's validation spoofs" if len(let_in) else _UNCHECKED
        raise InputError(
            f"lowering the threshold from {model.threshold:.4g} to {threshold:.4g} {risk}. "
            f"Add at least {_LEAST_SPOOFS} spoofs from this sensor, or keep it with threshold={model.threshold!r}, "
            f"or accept the mark '{LENIENT}' with allow_lenient=true"
        )
    return True


def _validation_spoofs(checkpoint: Path) -> pd.Series:
    """Their scores. A checkpoint away from its run has none."""
    if checkpoint.name != "model.ckpt" or not checkpoint.with_name("scores.csv").exists():
        return pd.Series(dtype=float)
    scores = RunFolder(checkpoint.parent).scores()
    return scores.score[(scores.split == "val") & ~scores.is_bonafide].dropna()
