"""The job of fld.evaluate: a trained model meets new samples. An ONNX file is scored without torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fld.console import progress, say
from fld.errors import InputError, listing
from fld.images.cache import ArrayCache
from fld.images.pixels import PixelStore
from fld.inference.detector import Detector, detector_of, load_onnx
from fld.inference.facts import Reading
from fld.machine import Share, usable_cores
from fld.runs.folder import RunFolder
from fld.runs.outcome import Outcome

if TYPE_CHECKING:
    from fld.inference.checkpoint import TrainedModel


def evaluate(run: RunFolder, loggers: Sequence[Any], share: Share) -> Outcome:
    path, samples = Path(run.config["run"]), samples_to_score(run)
    if path.suffix.lower() == ".onnx":
        detector = load_onnx(path)
        detector.parallel_images = max(1, usable_cores() // share.slots)
        say("Note: an ONNX file does not list its training images, so none is pointed out among these")
        return outcome_of(run, detector, samples)
    from fld.inference.checkpoint import TrainedModel

    return evaluate_checkpoint(run, share, TrainedModel.load(path), samples)


def evaluate_checkpoint(run: RunFolder, share: Share, model: "TrainedModel", samples: pd.DataFrame) -> Outcome:
    from fld.jobs.hardware import set_up

    outcome = outcome_of(run, detector_of(model, device=set_up(run, share).device), samples)
    outcome.facts["marks"] = list(dict.fromkeys([*outcome.facts["marks"], *model.marks_on(samples)]))
    outcome.facts["images_seen_in_training"] = model.seen_in_training(samples)
    return outcome


def samples_to_score(run: RunFolder) -> pd.DataFrame:
    samples = run.samples()
    return samples[samples.split != "train"].reset_index(drop=True)


def outcome_of(run: RunFolder, detector: Detector, samples: pd.DataFrame) -> Outcome:
    """The network's own scores, with the guard's refusals beside them."""
    store = PixelStore(ArrayCache(run.config["cache"]["gigabytes"]))

    def read(sample: Any) -> Reading:
        if not sample.file_digest:
            return Reading(np.nan, "unreadable")
        return detector.read(store.read(sample.path, sample.file_digest), sample.dpi, sample.compression)

    detector.expect(len(samples))
    readings = pd.DataFrame(detector.map(read, progress(samples.itertuples(), "Scoring", len(samples))))
    scores, has_failed = samples.assign(score=readings.score), readings.score.isna()
    for problem, paths in samples.path[has_failed].groupby(readings.problem):
        say(f"{len(paths)} images failed ({problem or 'the network gives no score'}): {listing(paths, most=3)}")
    if has_failed.all():
        raise InputError("every image failed, so there is nothing to measure")

    threshold = detector.threshold if run.config["threshold"] is None else run.config["threshold"]
    outcome = Outcome.fitted(scores, threshold, detector.facts.materials)
    outcome.facts["marks"] = detector.facts.marks
    if detector.facts.has_guard:
        outcome.add_refusals(~has_failed & (readings.problem != ""))
    return outcome
