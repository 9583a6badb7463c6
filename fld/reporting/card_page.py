"""card.html. Only counts, rates, and the names of sensors, materials and config choices reach it."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd

import fld
from fld.errors import InputError
from fld.files import digest
from fld.metrics.thresholds import Criterion
from fld.reporting.card_rates import Count, Species, by_species, counts
from fld.reporting.caveats import caveats
from fld.reporting.page import render
from fld.runs.folder import RunFolder
from fld.runs.lineage import lineage, starting_model

_SPLITS = {"train": "training", "val": "validation", "test": "test"}
_STRESS_COLUMNS = ["change", "kind", "images", "bpcer", "apcer", "refused", "split", "guard", "model"]


@dataclass
class Timing:
    """One image through a model, on the machine that writes the card."""

    milliseconds: float
    size: tuple[int, ...]
    runtime: str
    machine: str


@dataclass
class Data:
    """The images of one run, by split and then by material."""

    run: RunFolder
    sensors: list[str]
    by_split: dict[str, dict[str, Count]]
    materials: list[str]


@dataclass
class Results:
    """The rates of one split on one sensor."""

    split: str
    sensor: str
    species: list[Species]

    @property
    def live(self) -> Species | None:
        return next((each for each in self.species if each.is_bonafide), None)

    @property
    def worst_attack(self) -> Species | None:
        attacks = [each for each in self.species if not each.is_bonafide]
        return max(attacks, key=lambda each: each.error.value, default=None)


def judged_model(run: RunFolder) -> Path | None:
    """None for a probe, and for an evaluation whose model has gone."""
    if run.job.command == "evaluate":
        return starting_model(run)
    return file if (file := run.path / "model.ckpt").exists() else None


def card_page(run: RunFolder, timing: Timing | None) -> str:
    scores, runs, model = run.scores(), lineage(run), judged_model(run)
    has_guard = "refused" in scores
    results = [
        Results(split, str(sensor), by_species(rows, run.metrics["threshold"]))
        for split in ("test", "val")
        for sensor, rows in scores[scores.split == split].groupby("sensor")
    ]
    return render(
        "card.html",
        run=run,
        trained=next((each for each in runs if each.job.command in ("train", "probe")), None),
        data=[_data(each, with_test=each is run) for each in runs],
        results=results,
        has_guard=has_guard,
        threshold_origin=_threshold_origin(runs),
        timing=timing,
        is_onnx=model is not None and model.suffix.lower() == ".onnx",
        model_digest=digest(model.read_bytes()) if model else None,
        stress=_stress(run, model),
        caveats=caveats(run, [], has_guard),
        version=fld.__version__,
        today=date.today(),
    )


def _data(run: RunFolder, with_test: bool) -> Data:
    """An earlier run's test images played no part in this one, nor did the training images of one that only scored."""
    samples = run.samples()
    is_used = {"train": run.job.command in ("train", "probe"), "val": True, "test": with_test and run.metrics["test"]}
    samples = samples[samples.split.isin([split for split in _SPLITS if is_used[split]])]
    by_split = {words: counts(rows) for split, words in _SPLITS.items() if len(rows := samples[samples.split == split])}
    return Data(run, sorted(samples.sensor.unique()), by_split, list(counts(samples)))


def _threshold_origin(runs: list[RunFolder]) -> str:
    if not runs:
        return "It came with the model, whose run folder was not found."
    run, *earlier = runs
    if run.config["threshold"] is None:
        return _threshold_origin(earlier)
    rule = Criterion.parse(run.config["threshold"])
    if rule.kind == "fixed":
        return f"It was given as a number in the settings of run {run.job.id}, and not fitted."
    target = "equal error rates" if rule.kind == "eer" else f"{rule.kind.upper()} of at most {100 * rule.value:g}%"
    scores = "out-of-fold scores" if run.config.get("cv") else "validation images"
    return f"It was fitted for {target} on the {scores} of run {run.job.id}, with no test image."


def _stress(run: RunFolder, model: Path | None) -> pd.DataFrame | None:
    """The run's own table, or that of the model which it evaluated at the model's threshold."""
    file = run.path / "stress.csv"
    is_borrowed = not file.exists() and model is not None and run.config["threshold"] is None
    if model and is_borrowed:
        file = model.with_name("stress.csv")
    if not file.exists():
        return None
    try:
        table = pd.read_csv(file, usecols=_STRESS_COLUMNS, dtype=dict.fromkeys(["bpcer", "apcer", "refused"], float))
    except ValueError:
        raise InputError(f"{file} is damaged: run fld stress again") from None
    is_another_model = model and is_borrowed and not (table.model == model.name).all()
    return None if table.empty or is_another_model else table
