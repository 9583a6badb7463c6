"""Results as tables: for the console, the page, Markdown and LaTeX."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd
from tabulate import tabulate

from fld.metrics.figures import CLASSIFIER_METRICS, RATES
from fld.reporting.wording import number, percent, short_name, span, threshold_text, value_text, with_unit
from fld.runs.ranking import Ranking
from fld.runs.results import Row, job_rows, mean_rows, setting_row

_TEST_RATES = ["ace", "apcer", "bpcer", "eer", "accuracy"]


class Cell(NamedTuple):
    """What a table shows in one place."""

    text: str = ""
    interval: str = ""


Table = list[dict[str, Cell]]


def job_cells(ranking: Ranking) -> Table:
    """A row per job as planned, then means over sensors and folds. Jobs that share a setting show no rank."""
    rows, keys = job_rows(ranking), list(ranking.values)
    is_ranked = _has_rivals(ranking) and not has_seeds_or_folds(ranking)
    table = []
    for row in [*rows, *mean_rows(rows, keys)]:
        cells = _cells(ranking, row, keys or ["job"], is_ranked)
        seconds = f"{row['seconds']:.0f}" if "seconds" in row else ""
        table.append(cells | {"s": Cell(seconds), "notes": Cell(_notes(row))})
    return without_empty_columns(table)


def setting_cells(ranking: Ranking) -> Table:
    """A row per setting, the best first; then means over sensors, and the jobs that did not finish."""
    rows = [setting_row(setting) for contest in ranking.contests for setting in contest.settings]
    rows += mean_rows(rows, ranking.keys)
    unfinished = [run in ranking.unfinished for run in ranking.runs]
    rows += [row for row, is_shown in zip(job_rows(ranking), unfinished, strict=True) if is_shown]
    table = []
    for row in rows:
        cells = _cells(ranking, row, ranking.keys, _has_rivals(ranking))
        seeds = value_text(row.get("seeds")) if "seed" in ranking.values else ""
        table.append(cells | {"seeds": Cell(seeds), "notes": Cell(_notes(row))})
    return without_empty_columns(table)


def has_seeds_or_folds(ranking: Ranking) -> bool:
    return any(len(setting.runs) > 1 for setting in ranking.settings)


def without_empty_columns(table: Table) -> Table:
    titles = [title for title in table[0] if any(row[title].text for row in table)]
    return [{title: row[title] for title in titles} for row in table]


def plain(table: Table) -> str:
    """Titles take two lines, so that the table fits a terminal."""
    rows = _texts(table)
    titles = {title: title.replace(" ", "\n", 1) if " " in title else f"\n{title}" for title in rows[0]}
    return tabulate(rows, titles, disable_numparse=True)


def markdown(table: Table) -> str:
    special = re.compile(r"([\\|*`<\[]|\b_|_\b)")
    escaped = [{title: special.sub(r"\\\1", cell) for title, cell in row.items()} for row in _texts(table)]
    return tabulate(escaped, "keys", "github", disable_numparse=True)


def latex(table: Table) -> str:
    return tabulate(_texts(table), "keys", "latex_booktabs", disable_numparse=True).replace("±", r"$\pm$")


def rates_table(parts: Mapping[str, Any]) -> str:
    """One column per part of a score file."""

    def cell(rate: float | None, bounds: Sequence[float] | None) -> str:
        return percent(rate) + (f" ({span(*bounds)})" if bounds else "")

    figures = list(parts.values())
    rows = [["threshold", *(f"{part['threshold']:.6g}" for part in figures)]]
    rows += [[name, *(str(part[name]) for part in figures)] for name in ("live_images", "spoof_images")]
    for name in [*RATES, *CLASSIFIER_METRICS]:
        rows.append([f"{name} %", *(cell(part[name], part["intervals"].get(name)) for part in figures)])
    for name in figures[0]["apcer_per_material"]:
        cells = [
            cell(part["apcer_per_material"].get(name), part["intervals_per_material"].get(name)) for part in figures
        ]
        rows.append([f"apcer {name} %", *cells])
    return tabulate(rows, ["(95% interval)", *parts], disable_numparse=True)


def _has_rivals(ranking: Ranking) -> bool:
    return any(len(contest.ranked) > 1 for contest in ranking.contests)


def _cells(ranking: Ranking, row: Row, keys: Sequence[str], is_ranked: bool) -> dict[str, Cell]:
    cells = {}
    if is_ranked:
        p_value = "" if row.get("p_value") is None else f"p = {row['p_value']:.2g}"
        cells["group"] = Cell(value_text(row.get("group")) if len(ranking.contests) > 1 else "")
        cells["rank"] = Cell(value_text(row.get("rank")))
        cells["standing"] = Cell(row.get("standing", ""), p_value)
    cells |= {key: Cell(value_text(row.get(key))) for key in ["trial", *keys]}
    cells["threshold used"] = Cell(threshold_text(row.get("threshold_used")) if _thresholds_differ(ranking) else "")
    monitors = [contest.best.monitor for contest in ranking.contests]
    for split, names in (("val", [*monitors, "loss"]), ("test", [*monitors, *_TEST_RATES])):
        for name in names:
            cells[with_unit(f"{split} {short_name(name)}", name, gap=" ")] = _figure(row, split, name)
    cells["test guard refused %"] = Cell(percent(row.get("test_guard_refused")))
    return cells


def _thresholds_differ(ranking: Ranking) -> bool:
    return len({run.metrics["threshold"] for setting in ranking.settings for run in setting.runs}) > 1


def _figure(row: Row, split: str, name: str) -> Cell:
    column = f"{split}_{name}"
    spread = row.get(f"{column}_sd")
    text = number(row.get(column), name) + ("" if pd.isna(spread) else f" ± {number(spread, name)}")
    return Cell(text, span(row.get(f"{column}_low"), row.get(f"{column}_high")))


def _notes(row: Row) -> str:
    status = row.get("status", "finished")
    if status == "finished":
        return "; ".join(filter(None, [row["marks"], row.get("note")]))
    if status == "failed":
        return f"failed: {value_text(row['error'])[:100]}"
    return value_text(row["note"]) if status == "pruned" else status


def _texts(table: Table) -> list[dict[str, str]]:
    """Plain text has room for one interval, which is the test ACE's."""
    rows = []
    for cells in table:
        row = {}
        for title, cell in cells.items():
            row[title] = cell.text
            if title == "test ACE %":
                row["95% interval"] = cell.interval
        rows.append(row)
    return rows
