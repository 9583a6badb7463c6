"""Dividing samples so that a subject's images, and copies of one image, stay together."""

import numpy as np
import pandas as pd

from fld.errors import InputError


def has_subjects(samples: pd.DataFrame) -> bool:
    """Whether the subject column groups images at all: not one id per image, nor one per class."""
    named = samples[samples.subject != ""]
    per_class = named.groupby("is_bonafide").subject.nunique()
    return bool(named.subject.duplicated().any() and per_class.max() > 1)


def linked_groups(samples: pd.DataFrame, by_subject: bool) -> np.ndarray:
    """Number the groups that must not be parted, in the order of their first rows."""
    parent = list(range(len(samples)))

    def root(row: int) -> int:
        while parent[row] != row:
            parent[row] = parent[parent[row]]
            row = parent[row]
        return row

    for column in ["pixel_digest", *(["subject"] if by_subject and has_subjects(samples) else [])]:
        first_row: dict[str, int] = {}
        for row, value in enumerate(samples[column].tolist()):
            if value:
                parent[root(row)] = root(first_row.setdefault(value, row))
    return pd.factorize(np.array([root(row) for row in range(len(samples))]))[0]


def hold_out(samples: pd.DataFrame, share: float, seed: int, by_subject: bool = True) -> pd.Index:
    """The rows of `share` of the groups, stratified so that both sides get each class."""
    if not isinstance(share, int | float) or not 0 <= share < 1:
        raise InputError(f"a split's share lies from 0 to below 1, not {share}")
    if share == 0:
        return samples.index[:0]
    groups = linked_groups(samples, by_subject)
    strata = _shuffled_strata(samples, groups, seed)
    taken = {classes: round(share * len(members)) for classes, members in strata.items()}
    for is_bonafide in samples.is_bonafide.unique():
        holding = sorted((classes for classes in strata if is_bonafide in classes), key=lambda c: -len(strata[c]))
        available, held = sum(len(strata[c]) for c in holding), sum(taken[c] for c in holding)
        if available < 2:
            raise InputError(
                f"all {'live' if is_bonafide else 'spoof'} images belong to one subject, so none can be held out: "
                "check data.subject_pattern, or set split.val_share=0"
            )
        taken[holding[0]] += (held == 0) - (held == available)
    chosen = np.concatenate([members[: taken[classes]] for classes, members in strata.items()])
    return samples.index[np.isin(groups, chosen)]


def deal_folds(samples: pd.DataFrame, folds: int, seed: int) -> np.ndarray:
    """Each row's fold, with the subjects of each stratum dealt round in turn."""
    groups = linked_groups(samples, by_subject=True)
    order = np.concatenate(list(_shuffled_strata(samples, groups, seed).values()))
    return np.argsort(order)[groups] % folds


def _shuffled_strata(samples: pd.DataFrame, groups: np.ndarray, seed: int) -> dict[tuple[bool, ...], np.ndarray]:
    """Groups by the classes that they hold. Each class's strata are neighbours."""
    live_share = np.bincount(groups, samples.is_bonafide.to_numpy(float)) / np.bincount(groups)
    strata = {(True,): live_share == 1, (True, False): (live_share > 0) & (live_share < 1), (False,): live_share == 0}
    random = np.random.default_rng(seed)
    return {classes: random.permutation(np.flatnonzero(member)) for classes, member in strata.items()}
