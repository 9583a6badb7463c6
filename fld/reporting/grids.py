"""Heat maps: the papers' pivot tables, the cross-sensor and cross-material matrices, and APCER per material."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fld.reporting.launches import Launches, Row, reported_split
from fld.reporting.tables import percent


@dataclass
class Cell:
    rate: float
    note: str = ""


@dataclass
class Grid:
    title: str
    caption: str
    cells: dict[tuple[str, str], Cell]

    @property
    def rows(self) -> list[str]:
        return _in_order(row for row, _ in self.cells)

    @property
    def columns(self) -> list[str]:
        return _in_order(column for _, column in self.cells)

    def heat(self, cell: Cell) -> float:
        return cell.rate / max(0.1, *(other.rate for other in self.cells.values()))


def grids(launches: Launches) -> list[Grid]:
    made = [_sensor_matrix(launches), _material_matrix(launches) or _pivot(launches), _per_material(launches)]
    return [grid for grid in made if grid and len(grid.cells) > 1]


def _in_order(labels: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(labels))


def _as_planned(launches: Launches) -> list[Row]:
    return sorted(launches.settings, key=lambda setting: setting["rows"][0])


def _pivot(launches: Launches) -> Grid | None:
    """Two swept keys span the grid. Of settings that share a cell and their images, validation picks one."""
    if not launches.keys or not launches.settings:
        return None
    groups = launches.groups
    competing = [key for key in launches.keys if any(len({setting[key] for setting in group}) > 1 for group in groups)]
    is_ranked = not any(pd.isna(setting["rank"]) for setting in launches.settings)
    hidden = competing[2:] if is_ranked else []
    *row_keys, column_key = [key for key in launches.keys if key not in hidden]
    split = "val" if all(pd.isna(setting["test_ace"]) for setting in launches.settings) else "test"

    chosen: dict[tuple[str, str], Row] = {}
    for setting in _as_planned(launches):
        place = (launches.label(setting, row_keys) if row_keys else "", f"{column_key}={setting[column_key]}")
        if place not in chosen or (is_ranked and setting["rank"] < chosen[place]["rank"]):
            chosen[place] = setting
    cells = {
        place: Cell(
            best[f"{split}_ace"],
            f"accuracy {percent(best[f'{split}_accuracy'])}" + "".join(f", {key}={best[key]}" for key in hidden),
        )
        for place, best in chosen.items()
        if not pd.isna(best[f"{split}_ace"])
    }
    picked = f" Validation picked {' and '.join(hidden)} in each cell." if hidden else ""
    return Grid("Swept settings", f"ACE % on the {'test' if split == 'test' else 'validation'} images.{picked}", cells)


def _sensor_matrix(launches: Launches) -> Grid:
    cells = {}
    keys = [key for key in launches.keys if key not in ("data.sensor", "split.target")]
    for setting in _as_planned(launches):
        runs = launches.runs_of(setting)
        if runs[0].job.choices.get("split") == "cross_sensor":
            source = f"trained on {setting['sensor']}" + (f", {launches.label(setting, keys)}" if keys else "")
            for target, figures in runs[0].metrics["test_by_sensor"].items():
                if figures["ace"] is not None:
                    cells[source, target] = Cell(
                        np.mean([run.metrics["test_by_sensor"][target]["ace"] for run in runs])
                    )
    return Grid("Across sensors", "ACE % on each sensor's test images.", cells)


def _material_matrix(launches: Launches) -> Grid | None:
    if "split.material" not in launches.keys:
        return None
    keys = [key for key in launches.keys if key != "split.material"]
    cells = {
        (launches.label(setting, keys), f"without {setting['split.material']}"): Cell(
            setting["test_apcer_pooled"], f"BPCER {percent(setting['test_bpcer'])}"
        )
        for setting in _as_planned(launches)
        if setting["split.material"] and not pd.isna(setting["test_apcer_pooled"])
    }
    return Grid("Across materials", "APCER % on the material that was left out of training.", cells)


def _per_material(launches: Launches) -> Grid | None:
    cells = {}
    for setting in launches.settings:
        runs = launches.runs_of(setting)
        per_seed = pd.DataFrame(
            [(run.metrics[reported_split(run)] or {}).get("apcer_per_material", {}) for run in runs]
        )
        for material, rate in per_seed.mean().items():
            note = "" if material in runs[0].metrics["trained_materials"] else "unseen in training"
            cells[setting["label"], str(material)] = Cell(rate, note)
    grid = Grid("APCER per material", "Spoofs accepted, in %.", cells)
    return grid if len(grid.columns) > 1 and "split.material" not in launches.keys else None
