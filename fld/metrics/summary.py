"""All that is reported about a set of scores: metrics.json, less the facts about the job."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from fld.metrics.bootstrap import Bootstrap, interval
from fld.metrics.figures import RATES, Figures
from fld.metrics.rates import rates


def summarise(table: pd.DataFrame, threshold: float) -> Figures | None:
    if table.empty:
        return None
    found, bootstrap = rates(table, threshold), Bootstrap(table, threshold)
    by_name: Mapping[str, Any] = found
    headlines = [name for name in [*RATES, "accuracy"] if by_name[name] is not None]
    return {
        **found,
        "threshold": threshold,
        "intervals": {name: interval(bootstrap.draws(name), by_name[name]) for name in headlines},
        "intervals_per_material": {
            name: interval(draws, found["apcer_per_material"][name])
            for name, draws in bootstrap.apcer_per_material().items()
        },
    }


def by_sensor(table: pd.DataFrame, threshold: float) -> dict[str, Any]:
    return {str(sensor): summarise(rows, threshold) for sensor, rows in table.groupby("sensor")}


def by_exposure(table: pd.DataFrame, threshold: float, trained_materials: Collection[str]) -> dict[str, Any]:
    """The live images with the spoofs of materials seen in training, and with those of all others."""
    is_known = table.attack_type.isin(trained_materials)
    parts = {"known": is_known & ~table.is_bonafide, "unknown": ~is_known & ~table.is_bonafide}
    return {name: summarise(table[table.is_bonafide | rows], threshold) for name, rows in parts.items() if rows.any()}
