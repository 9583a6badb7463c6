"""Published figures, for results on the same data and split."""

from pathlib import Path

import pandas as pd
import yaml

from fld.reporting.launches import Launches
from fld.reporting.tables import percent


def beside_published(launches: Launches) -> list[dict[str, str]]:
    published = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    results = [(setting, setting, setting["sensor"]) for setting in launches.settings]
    results += [(mean, launches.settings[mean["rows"][0]], mean.get("data.sensor")) for mean in launches.means]
    rows = []
    for result, setting, sensor in results:
        choices = launches.runs_of(setting)[0].job.choices
        if "synthetic" in result["marks"] or pd.isna(result["test_accuracy"]):
            continue
        for work in published:
            if sensor in work["accuracy"] and all(
                work[key] == choices.get(key) for key in ("model", "data", "split") if key in work
            ):
                rows.append(
                    {
                        "setting": launches.label(setting, [key for key in launches.keys if key != "data.sensor"]),
                        "sensor": sensor,
                        "our accuracy %": percent(result["test_accuracy"]),
                        "published %": f"{work['accuracy'][sensor]:.2f}",
                        "source": work["source"],
                    }
                )
    return rows
