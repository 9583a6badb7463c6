"""Heat maps: swept settings on validation, the cross-sensor and cross-material matrices, and APCER per material."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from fld.metrics.figures import Split
from fld.reporting.heat_map import Grid, Place, Square
from fld.reporting.wording import SPLIT_NAMES, label, percent, setting_label, short_name, span, with_unit
from fld.runs.grouping import Setting
from fld.runs.ranking import BEST, TIE, Ranking

_NOT_FOR_CHOOSING = "Test figures are not for choosing."


def grids(ranking: Ranking) -> list[Grid]:
    if not ranking.settings:
        return []
    if "split.material" in ranking.keys:
        made = [_material_matrix(ranking)]
    else:
        made = [_sensor_matrix(ranking), *_pivots(ranking), _per_material(ranking)]
    return [grid for grid in made if len(grid.filled) > 1]


def _label(setting: Setting, keys: Sequence[str]) -> str:
    return label({key: setting.values[key] for key in keys})


def _pivots(ranking: Ranking) -> list[Grid]:
    """Two swept keys span the grid. Of rivals that share a square, validation picks one."""
    settings = ranking.settings
    keys = [key for key in ranking.keys if len({setting.values[key] for setting in settings}) > 1]
    is_grid = all(each.run.job.trial is None and set(keys) <= set(each.run.job.typed) for each in settings)
    if len(keys) < 2 or not is_grid:
        return []
    is_ranked = all(setting.rank for setting in settings) and len({setting.monitor for setting in settings}) == 1
    rivals = [contest.settings for contest in ranking.contests]
    competing = [key for key in keys if any(len({each.values[key] for each in group}) > 1 for group in rivals)]
    hidden = competing[2:] if is_ranked else []
    *row_keys, column_key = [key for key in keys if key not in hidden]

    def place_of(values: Mapping[str, str]) -> Place:
        return label({key: values[key] for key in row_keys}), label({column_key: values[column_key]})

    planned = {place_of(ranking.values_of(run)): Square(math.nan, run.status) for run in ranking.distinct}
    chosen: dict[Place, Setting] = {}
    for setting in settings:
        place = place_of(setting.values)
        if place not in chosen or (setting.rank or 0) < (chosen[place].rank or 0):
            chosen[place] = setting
    picked = f" Validation picked {' and '.join(hidden)} in each square." if hidden else ""

    rate = settings[0].monitor
    validated = planned | {place: _validation_square(setting, hidden) for place, setting in chosen.items()}
    caption = f"{with_unit(short_name(rate), rate, gap=' ')} on the validation images. Darker is worse.{picked}"
    tested = {
        place: Square(setting.mean("test", "ace"), f"accuracy {percent(setting.mean('test', 'accuracy'))}")
        for place, setting in chosen.items()
        if setting.run.metrics["test"]
    }
    if len(rivals) > 1:
        caption += " Ranks count among settings with the same images."
    return [
        Grid("Swept settings on validation", caption, validated if is_ranked else {}, rate),
        Grid("Swept settings on the test images", f"ACE %. {_NOT_FOR_CHOOSING}", tested, is_shaded=False),
    ]


def _validation_square(setting: Setting, hidden: Sequence[str]) -> Square:
    standing = setting.standing if setting.standing in (BEST, TIE) else ""
    rank = f"rank {setting.rank}" if setting.standing else ""
    note = ", ".join(filter(None, [rank, standing, _label(setting, hidden)]))
    return Square(setting.mean("val", setting.monitor), note, "first" if setting.rank == 1 and standing else standing)


def _sensor_matrix(ranking: Ranking) -> Grid:
    squares = {}
    keys = [key for key in ranking.keys if key not in ("data.sensor", "split.target")]
    for setting in ranking.settings:
        if setting.run.job.choices.get("split") == "cross_sensor":
            source = ", ".join(filter(None, [f"trained on {setting.run.job.sensor}", _label(setting, keys)]))
            for target in setting.run.metrics["test_by_sensor"]:
                seeds = [run.metrics["test_by_sensor"][target] for run in setting.runs]
                if seeds[0]["ace"] is not None:
                    bounds = np.mean([figures["intervals"]["ace"] for figures in seeds], axis=0)
                    aces = np.array([figures["ace"] for figures in seeds], float)
                    squares[source, target] = Square(aces.mean(), span(*bounds))
    caption = f"ACE % on each sensor's test images, with 95% intervals. Darker is worse. {_NOT_FOR_CHOOSING}"
    return Grid("Across sensors", caption, squares)


def _material_matrix(ranking: Ranking) -> Grid:
    keys = [key for key in ranking.keys if key != "split.material"]
    squares = {}
    for setting in ranking.settings:
        if material := setting.values["split.material"]:
            note = f"{span(*setting.interval('test', 'apcer_pooled'))}; BPCER {percent(setting.mean('test', 'bpcer'))}"
            place = _label(setting, keys) or setting.run.job.label, f"without {material}"
            squares[place] = Square(setting.mean("test", "apcer_pooled"), note)
    caption = "Test spoofs accepted, in %, of the material that training lacked, with 95% intervals. Darker is worse."
    return Grid("Across materials", f"{caption} {_NOT_FOR_CHOOSING}", squares)


def _per_material(ranking: Ranking) -> Grid:
    has_test = any(setting.run.metrics["test"] for setting in ranking.settings)
    split: Split = "test" if has_test else "val"
    squares = {}
    for setting in (setting for contest in ranking.contests for setting in contest.settings):
        for material, rate in setting.apcer_per_material(split).items():
            unseen = "" if material in setting.run.metrics["trained_materials"] else "unseen in training"
            note = ", ".join(filter(None, [span(*setting.interval(split, material, "intervals_per_material")), unseen]))
            squares[setting_label(setting), material] = Square(rate, note)
    caption = f"Spoofs accepted among the {SPLIT_NAMES[split]} images, in %, with 95% intervals."
    return Grid(
        "APCER per material", f"{caption} {_NOT_FOR_CHOOSING}" if has_test else caption, squares, is_shaded=False
    )
