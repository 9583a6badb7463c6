"""Fitting a job's guard, and finding which of its images the guard refuses."""

from collections.abc import Iterable
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import torch

from fld.console import progress
from fld.data.examples import Augmentation
from fld.data.inputs import Images
from fld.files import digest, source_digest
from fld.images.changes import CaptureChanges
from fld.jobs.features import class_sources
from fld.models.forward import across_cores
from fld.models.guard import Guard
from fld.models.guard_fitting import FOLDS, Ellipsoid, fit_ellipsoids
from fld.models.guard_statistics import Statistics

_MOST_IMAGES = 1000  # of a sensor; more would not move its ellipsoids
_VIEWS = 2  # changed copies of each image, for a model that trains on such
_MARGIN, _MARGIN_WITH_VIEWS = 1.45, 1.35  # changed views already reach beyond what new people add
_LEAST_COMPRESSED_SHARE = 0.1  # a stray JPEG file teaches a network nothing


def fit_guard(
    samples: pd.DataFrame,
    images: Images,
    fitted: np.ndarray,
    scored: np.ndarray,
    augmentation: Augmentation | None = None,
    settings: object = None,
) -> tuple[Guard, pd.Series]:
    """The guard of the `fitted` rows, and whether it refuses each `scored` row. `settings` describe the augmentation.

    A row that is in both is judged by a guard that was fitted without its subject.
    """
    changes = None
    if type(augmentation) is CaptureChanges:
        # Dimmed and pale views harden a network. Admitting them too would let in some drawn prints.
        augmentation = replace(augmentation, gain=[1.0, 1.0], ink=[1.0, 1.0])
        changes = asdict(augmentation)
    examples = samples.iloc[fitted].assign(row=fitted)
    examples = examples.assign(group=_groups(examples))
    kept = examples.sort_values("pixel_digest").groupby("sensor").head(_MOST_IMAGES)
    views = _describe(images, kept.row.to_numpy(), augmentation, settings)
    compressions = {kind.lower() for kind in getattr(augmentation, "compressions", ())} | _usual_compressions(kept)

    def guard_of(is_used: np.ndarray) -> Guard:
        parts = zip(*_ellipsoids(kept[is_used], views[is_used]), strict=True)
        centres, spreads, whitening = (torch.tensor(np.array(part)) for part in parts)
        return Guard(centres, spreads, whitening, sorted(compressions), changes)

    guard = guard_of(np.ones(len(kept), bool))
    statistics = torch.from_numpy(_describe(images, scored))
    folds = (examples.set_index("row").group % FOLDS).reindex(scored, fill_value=-1).to_numpy()
    is_familiar = np.zeros(len(scored), bool)
    for fold in np.unique(folds):
        is_used = (kept.group % FOLDS != fold).to_numpy()
        judge = guard_of(is_used) if 0 < is_used.sum() < len(kept) else guard
        is_familiar[folds == fold] = judge.judge(statistics[folds == fold, 0])[0].numpy()
    is_known = samples.compression.iloc[scored].isin(["", *compressions]).to_numpy()
    return guard, pd.Series(~(is_familiar & is_known), scored)


def _ellipsoids(examples: pd.DataFrame, views: np.ndarray) -> list[Ellipsoid]:
    """Each sensor has its own, so that pooling two does not let in all that lies between them."""
    copies = views.shape[1]
    return [
        ellipsoid
        for rows in examples.groupby("sensor").indices.values()
        for ellipsoid in fit_ellipsoids(
            np.concatenate(views[rows]),
            examples.is_bonafide.to_numpy()[rows].repeat(copies),
            examples.group.to_numpy()[rows].repeat(copies),
            _MARGIN if copies == 1 else _MARGIN_WITH_VIEWS,
        )
    ]


def _groups(examples: pd.DataFrame) -> pd.Series:
    """What is held out together: subjects, or without them runs of neighbouring files, which often share a finger."""
    if (examples.subject != "").all() and examples.subject.nunique() > 1:
        return examples.groupby(["sensor", "subject"]).ngroup()
    alike = examples.groupby(["sensor", "is_bonafide"]).path
    return alike.cumcount() * FOLDS // alike.transform("size")


def _usual_compressions(examples: pd.DataFrame) -> set[str]:
    shares = examples.groupby("sensor").compression.value_counts(normalize=True)
    return {kind for _, kind in shares.index[shares >= _LEAST_COMPRESSED_SHARE] if kind}


def _describe(
    images: Images, rows: np.ndarray, augmentation: Augmentation | None = None, settings: object = None
) -> np.ndarray:
    """Statistics by row and view, the unchanged image first. They depend on no seed, so that a sweep shares them."""
    changes = [settings, source_digest("images/*.py"), class_sources(augmentation)] if augmentation else None
    recipe, statistics = digest(["guard", changes]), Statistics()

    def compute(row: int) -> np.ndarray:
        pixels, random = images.pixels(row), np.random.default_rng(int(images.digests[row], 16))
        views = [pixels, *(augmentation(pixels, random) for _ in range(_VIEWS) if augmentation)]
        return torch.cat([statistics(torch.tensor(view.copy())[None], images.dpis[row]) for view in views]).numpy()

    def describe(unseen: list[int]) -> Iterable[np.ndarray]:
        shown = progress(unseen, "Describing images")
        # An augmentation may keep its generator between calls, so it never runs on two threads.
        return map(compute, shown) if augmentation else across_cores(compute, shown)

    return images.measure(rows.tolist(), recipe, describe)
