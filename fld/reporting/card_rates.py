"""A card's tables: who and what was presented, and the rates for each kind of presentation."""

from dataclasses import dataclass

import pandas as pd

from fld.metrics.summary import summarise

BONA_FIDE = "bona fide"


@dataclass
class Count:
    """`subjects` is None where some images have no known subject."""

    images: int
    subjects: int | None


@dataclass
class Rate:
    """A share, with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass
class Species:
    """The results for one spoof material, or for the bona fide presentations."""

    name: str
    is_bonafide: bool
    count: Count
    error: Rate  # APCER or BPCER, where every refusal is a rejection
    non_response: Rate  # APNRR or BPNRR
    unguarded_error: Rate


def counts(samples: pd.DataFrame) -> dict[str, Count]:
    """Bona fide first, and then each material."""
    groups = samples.groupby([~samples.is_bonafide, samples.attack_type.where(~samples.is_bonafide, BONA_FIDE)])
    return {name: _count(rows) for (_, name), rows in groups}


def by_species(scores: pd.DataFrame, threshold: float) -> list[Species]:
    no_response = scores.score.isna() | scores.get("refused", False)
    errors = _errors(scores.assign(score=scores.score.mask(no_response)), threshold)
    unguarded = _errors(scores, threshold)
    # Scored as if giving no response were each class's error, so that one bootstrap serves all three.
    non_responses = _errors(scores.assign(score=(no_response != scores.is_bonafide).astype(float)), 0.5)
    return [
        Species(name, name == BONA_FIDE, count, errors[name], non_responses[name], unguarded[name])
        for name, count in counts(scores).items()
    ]


def _errors(scores: pd.DataFrame, threshold: float) -> dict[str, Rate]:
    figures = summarise(scores, threshold)
    assert figures is not None
    errors = {
        name: Rate(apcer, *figures["intervals_per_material"][name])
        for name, apcer in figures["apcer_per_material"].items()
    }
    if figures["bpcer"] is not None:
        errors[BONA_FIDE] = Rate(figures["bpcer"], *figures["intervals"]["bpcer"])
    return errors


def _count(rows: pd.DataFrame) -> Count:
    return Count(len(rows), None if (rows.subject == "").any() else rows.subject.nunique())
