"""All that is reported about a set of scores: metrics.json, less the facts about the job."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from fld.metrics.bootstrap import intervals
from fld.metrics.rates import rates


def summarise(table: pd.DataFrame, threshold: float) -> dict[str, Any] | None:
    if table.empty:
        return None
    figures = rates(table, threshold)
    return figures | {"threshold": threshold, "intervals": intervals(table, threshold, figures)}


def by_sensor(table: pd.DataFrame, threshold: float) -> dict[str, Any]:
    return {str(sensor): summarise(rows, threshold) for sensor, rows in table.groupby("sensor")}


def by_exposure(table: pd.DataFrame, threshold: float, trained_materials: Collection[str]) -> dict[str, Any]:
    """The live images with the spoofs of materials seen in training, and with those of all others."""
    is_known = table.attack_type.isin(trained_materials)
    parts = {"known": is_known & ~table.is_bonafide, "unknown": ~is_known & ~table.is_bonafide}
    return {name: summarise(table[table.is_bonafide | rows], threshold) for name, rows in parts.items() if rows.any()}
