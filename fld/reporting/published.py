"""Published figures, for results on the same data and split."""

from pathlib import Path

import pandas as pd
import yaml

from fld.reporting.tables import Cell, Table
from fld.reporting.wording import label, percent
from fld.runs.ranking import Ranking
from fld.runs.results import mean_rows, setting_row


def beside_published(ranking: Ranking) -> Table:
    published = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    settings = [setting_row(setting) for setting in ranking.settings]
    table = []
    for row in [*settings, *mean_rows(settings, ranking.keys)]:
        choices, sensor = row["choices"], row.get("sensor") or row.get("data.sensor")
        if "synthetic" in row["marks"] or pd.isna(row["test_accuracy"]):
            continue
        for work in published:
            is_alike = all(work[key] == choices.get(key) for key in ("model", "data", "split") if key in work)
            if is_alike and sensor in work["accuracy"]:
                texts = {
                    "setting": label({key: row[key] for key in ranking.keys if key != "data.sensor"})
                    or choices.get("model", ""),
                    "sensor": sensor,
                    "our accuracy %": percent(row["test_accuracy"]),
                    "published %": f"{work['accuracy'][sensor]:.2f}",
                    "source": work["source"],
                }
                table.append({title: Cell(text) for title, text in texts.items()})
    return table
