"""The page's facts that are neither a verdict nor a chart: what was run, on what, and every rate spelled out."""

import math
from collections.abc import Iterable

from fld.errors import listing
from fld.metrics.figures import RATES, SPLITS, Split
from fld.reporting.tables import Cell, Table, without_empty_columns
from fld.reporting.wording import RATE_NAMES, SPLIT_NAMES, counted, percent, span
from fld.runs.folder import RunFolder
from fld.runs.grouping import Setting
from fld.runs.ranking import Ranking


def what_was_run(ranking: Ranking) -> str:
    runs = ranking.distinct
    commands = _each_once(f"fld {run.job.command}" for run in runs)
    text = f"{commands}: {counted(len(runs), 'job')} of {_each_once(map(_model, runs))}"
    if keys := [key for key in ranking.values if key != "command"]:
        is_search = any(run.job.trial is not None for run in runs)
        text += f", {'searching' if is_search else 'varying'} {listing(keys)}"
    return text


def on_what(ranking: Ranking) -> str:
    runs = [setting.run for setting in ranking.settings] or ranking.distinct
    text = f"Data: {_each_once(map(_source, runs))}"
    if any(run.job.sensor for run in runs):
        text += f"; sensor {_each_once(run.job.sensor for run in runs)}"
    text += f"; split {_each_once(run.job.choices.get('split', '') for run in runs)}"
    if len(folds := {run.config.get("cv") for run in runs}) == 1 and any(folds):
        text += f"; validated across {folds.pop()} folds of the training images"
    if ranking.settings and len({run.job.images for run in ranking.distinct if run.job.images}) == 1:
        text += f". {_sizes(runs[0])}"
    return f"{text}."


def all_rates(setting: Setting) -> Table:
    table = []
    for rate in [*RATES, "accuracy"]:
        cells = {_title(split): _rate(setting, split, rate) for split in SPLITS}
        table.append({"rate": Cell(RATE_NAMES[rate][0]), "meaning": Cell(RATE_NAMES[rate][1])} | cells)
    refused = {_title(split): Cell(percent(setting.guard_refused(split))) for split in SPLITS}
    table.append(
        {"rate": Cell("guard"), "meaning": Cell("images that the guard would refuse; the rates above ignore it")}
        | refused
    )
    return without_empty_columns([row for row in table if any(row[_title(split)].text for split in SPLITS)])


def _title(split: Split) -> str:
    return f"{split} %"


def _rate(setting: Setting, split: Split, rate: str) -> Cell:
    value = setting.mean(split, rate)
    return Cell() if math.isnan(value) else Cell(percent(value), span(*setting.interval(split, rate)))


def _each_once(texts: Iterable[str]) -> str:
    return listing(dict.fromkeys(filter(None, texts)), most=6)


def _model(run: RunFolder) -> str:
    if model := run.config.get("run"):
        return str(model)
    return " with ".join(run.job.choices[key] for key in ("model", "classifier") if key in run.job.choices)


def _source(run: RunFolder) -> str:
    data = run.config["data"]
    place = data.get("file") or data.get("root")
    return run.job.choices.get("data", "") + (f" {place}" if place else "")


def _sizes(run: RunFolder) -> str:
    samples = run.samples()
    parts = []
    for split, name in ({"train": "training"} | SPLIT_NAMES).items():
        rows = samples[samples.split == split]
        if len(rows):
            subjects = rows.subject[rows.subject != ""].nunique()
            parts.append(
                counted(len(rows), f"{name} image") + (f" of {counted(subjects, 'subject')}" if subjects else "")
            )
    return ", ".join(parts)
