"""Results as text: for the console, Markdown and LaTeX."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from tabulate import tabulate

from fld.metrics.rates import CLASSIFIER_METRICS, RATES
from fld.runs.results import mean_rows

HEADLINES = {
    "val_ace": "val ACE %",
    "test_ace": "test ACE %",
    "test_apcer": "APCER %",
    "test_bpcer": "BPCER %",
    "test_eer": "EER %",
    "test_accuracy": "accuracy %",
}


def percent(rate: Any) -> str:
    return "" if pd.isna(rate) else f"{100 * rate:.2f}"


def with_spread(row: Mapping[str, Any], name: str) -> str:
    spread = percent(row.get(f"{name}_sd"))
    return percent(row.get(name)) + (f" ± {spread}" if spread else "")


def span(low: Any, high: Any) -> str:
    return "" if pd.isna(low) else f"{100 * low:.1f} to {100 * high:.1f}"


def shown_cells(row: Mapping[str, Any], keys: Sequence[str]) -> dict[str, str]:
    """A job's or a setting's row as people read it."""
    cells = {"rank": _text(row.get("rank"))} | {key: _text(row.get(key)) for key in keys}
    for name, title in HEADLINES.items():
        cells[title] = with_spread(row, name)
        if name == "test_ace":
            cells["95% interval"] = span(row.get("test_ace_low"), row.get("test_ace_high"))
    return cells


def without_empty_columns(rows: list[dict[str, str]]) -> list[dict[str, str]]:
    titles = [
        title for title in dict.fromkeys(key for row in rows for key in row) if any(row.get(title) for row in rows)
    ]
    return [{title: row.get(title, "") for title in titles} for row in rows]


def console_table(jobs: pd.DataFrame, keys: Sequence[str]) -> str:
    rows = []
    for row in [*jobs.to_dict("records"), *mean_rows(jobs, keys).to_dict("records")]:
        status = row.get("status", "finished")
        seconds = "" if pd.isna(row.get("seconds")) else f"{row['seconds']:.0f}"
        note = row["marks"] if status == "finished" else f"{status} {row['error'][:100]}"
        rows.append(shown_cells(row, keys or ["job"]) | {"s": seconds, "notes": note})
    return tabulate(without_empty_columns(rows), "keys", disable_numparse=True)


def markdown(rows: list[dict[str, str]]) -> str:
    escaped = [{title: re.sub(r"([\\|*`<\[]|\b_|_\b)", r"\\\1", cell) for title, cell in row.items()} for row in rows]
    return tabulate(escaped, "keys", "github", disable_numparse=True)


def latex(rows: list[dict[str, str]]) -> str:
    return tabulate(rows, "keys", "latex_booktabs", disable_numparse=True).replace("±", r"$\pm$")


def rates_table(parts: Mapping[str, Any]) -> str:
    """One column per part of a score file."""

    def cell(figures: Mapping[str, Any], name: str) -> str:
        bounds = figures["intervals"].get(name)
        return percent(figures[name]) + (f" ({span(*bounds)})" if bounds else "")

    figures = list(parts.values())
    rows = [["threshold", *(f"{part['threshold']:.6g}" for part in figures)]]
    rows += [[name, *(str(part[name]) for part in figures)] for name in ("live_images", "spoof_images")]
    rows += [[f"{name} %", *(cell(part, name) for part in figures)] for name in [*RATES, *CLASSIFIER_METRICS]]
    for material in figures[0]["apcer_per_material"]:
        rows.append([f"apcer {material} %", *(percent(part["apcer_per_material"].get(material)) for part in figures)])
    return tabulate(rows, ["(95% interval)", *parts], disable_numparse=True)


def _text(value: Any) -> str:
    return "" if pd.isna(value) else " ".join(str(value).split())
