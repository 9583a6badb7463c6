"""report.html: one file that opens offline."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from fld.files import write_text
from fld.metrics.scores import Scores
from fld.reporting import figures, tables
from fld.reporting.grids import grids
from fld.reporting.launches import Launches, reported_scores, reported_split
from fld.reporting.published import beside_published
from fld.reporting.verdict import against_winner, verdicts
from fld.runs.folder import RunFolder

MARKS = {
    "synthetic": "Synthetic prints: these figures say nothing about real fingers.",
    "fingers shared": "The same fingers are in training and test, so errors look lower than on new fingers.",
    "fingers possibly shared": "No subject ids group the images, so the same fingers may be in training and test.",
    "ids recur in test": "Training and test share ids. If those are different fingers, set data.ids_restart=true.",
    "training images scored": "Some of the scored images were in the model's training set.",
}
_DETAILED = 4


def render(template: str, **context: Any) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["percent"] = tables.percent
    return environment.get_template(template).render(context)


def write_report(runs: Sequence[RunFolder], output: Path) -> None:
    """Also writes the table beside it, as .md and .tex."""
    launches = Launches(runs)
    rows = _table(launches)
    write_text(output.with_suffix(".md"), tables.markdown(rows) + "\n")
    write_text(output.with_suffix(".tex"), tables.latex(rows) + "\n")

    # The winners of each set of images come first, then the runners-up.
    leaders = sorted(launches.settings, key=lambda setting: 1 if pd.isna(setting["rank"]) else setting["rank"])
    charted = dict(zip(figures.COLOURS, leaders, strict=False))
    first_seeds = {colour: launches.runs_of(setting)[0] for colour, setting in charted.items()}
    scores = {colour: Scores.of(reported_scores(run)) for colour, run in first_seeds.items()}
    histories = {colour: history for colour, run in first_seeds.items() if len(history := run.history())}
    marks = {mark for marks in launches.jobs.marks for mark in marks.split("; ")}
    page = render(
        "report.html",
        launches=launches,
        marks=[text for mark, text in MARKS.items() if mark in marks],
        verdicts=verdicts(launches),
        rows=_without_common_marks(rows),
        unfinished=launches.jobs[launches.jobs.status != "finished"].to_dict("records"),
        published=beside_published(launches),
        grids=grids(launches),
        charted=charted,
        curves=figures.curves(histories, {colour: each for colour, each in scores.items() if each.has_both_classes}),
        details=[
            _detail(charted[colour]["label"], first_seeds[colour], scores[colour])
            for colour in list(charted)[:_DETAILED]
        ],
        markdown=tables.markdown(rows),
        latex=tables.latex(rows),
    )
    write_text(output, page)


def _table(launches: Launches) -> list[dict[str, str]]:
    rows, groups = [], launches.groups
    needs_image_sets = len(groups) > 1 and (len(groups) < len(launches.settings) or not launches.keys)
    for result in [*launches.settings, *launches.means]:
        is_setting = "seeds" in result
        cells = {"image set": str(result["group"] + 1) if is_setting and needs_image_sets else ""}
        cells |= tables.shown_cells(result, launches.keys) | {"against rank 1": against_winner(result)}
        if len(groups) == len(launches.settings):
            cells["rank"] = ""  # each would be first of one
        cells["seeds"] = str(result["seeds"]) if is_setting else ""
        rows.append(cells | {"marks": result["marks"]})
    return tables.without_empty_columns(rows)


def _without_common_marks(rows: list[dict[str, str]]) -> list[dict[str, str]]:
    """The page's banners already show a mark that every row has."""
    is_common = len({row.get("marks") for row in rows}) == 1
    return tables.without_empty_columns([row | {"marks": ""} for row in rows]) if is_common else rows


def _detail(label: str, run: RunFolder, scores: Scores) -> dict[str, Any]:
    threshold = run.metrics["threshold"]
    classes = {"live": scores.live, "spoof": scores.spoof}
    return {
        "label": label,
        "split": "test" if reported_split(run) == "test" else "validation",
        "histogram": figures.histogram(scores, threshold),
        "confusion": {name: ((each >= threshold).sum(), (each < threshold).sum()) for name, each in classes.items()},
        "caveat": run.metrics.get("threshold_caveat"),
    }
