"""Settings that are refused before any work starts."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from fld.errors import InputError
from fld.metrics.thresholds import Criterion
from fld.runs.settings import flatten

Rule = tuple[Callable[[Any], bool], str]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _whole(least: int, most: int = 2**31) -> Rule:
    bounds = f"from {least} to {most}" if most < 2**31 else f"of at least {least}"
    return lambda value: type(value) is int and least <= value <= most, f"a whole number {bounds}"


def _one_of(*options: object) -> Rule:
    return lambda value: value in options, " or ".join(str(option).lower() for option in options)


def _or(word: str | None, rule: Rule) -> Rule:
    return lambda value: value == word or rule[0](value), f"{rule[1]}, or {word or 'null'}"


_SWITCH = _one_of(True, False)
_SHARE: Rule = (lambda value: _is_number(value) and 0 <= value < 1, "a number from 0 to below 1")
_RULES: dict[str, Rule] = {
    **dict.fromkeys(["augment", "pretrained", "freeze", "test", "skip_unreadable", "allow_code_change"], _SWITCH),
    **dict.fromkeys(
        ["dropout", "label_smoothing", "patches.imitated_share", "split.val_share", "split.test_share"], _SHARE
    ),
    **dict.fromkeys(["seed", "split.seed", "data.seed", "data.test_subjects"], _whole(0)),
    **dict.fromkeys(["hardware.channels_last", "hardware.fused_optimizer"], _or("auto", _SWITCH)),
    "lr": (lambda value: _is_number(value) and value > 0, "a positive number"),
    "epochs": _whole(1),
    "batch_size": _whole(2),
    "patches.per_image": _whole(1),
    "patience": _or(None, _whole(1)),
    "image_size": _or(None, _whole(32, 4096)),
    "schedule": _one_of("constant", "one_cycle"),
    "features": _one_of("pooled", "maps", "lbp"),
    "logger": _one_of("wandb", "csv"),
    "split.folds": _whole(2, 1000),
    "data.dpi": _or(None, _whole(50, 4000)),
    "data.ids_restart": _or(None, _SWITCH),
    "data.train_subjects": _whole(1, 100_000),
    "cache.features": _SWITCH,
    "cache.gigabytes": (lambda value: _is_number(value) and value >= 0, "a number of at least 0"),
    "hardware.workers": _or("auto", _whole(0)),
    "hardware.threads": _or("auto", _whole(1)),
    "trainer.num_nodes": (lambda value: value == 1, "1, because a job runs on one machine"),
}


def check_settings(settings: Mapping[str, Any]) -> None:
    for key, value in flatten(settings).items():
        if key in _RULES and not _RULES[key][0](value):
            raise InputError(f"{key} must be {_RULES[key][1]}, not {value!r}")
    if settings.get("threshold") is not None:
        Criterion.parse(settings["threshold"])


def check_samples(settings: Mapping[str, Any], samples: pd.DataFrame) -> None:
    if "run" not in settings:
        for is_bonafide, kind in ((True, "live"), (False, "spoof")):
            if not (samples.is_bonafide[samples.split == "train"] == is_bonafide).any():
                raise InputError(f"there are no {kind} images to train on")
    elif samples.empty:
        raise InputError("there are no images to score")
    if settings.get("test") and "run" not in settings and not (samples.split == "test").any():
        raise InputError("the split leaves no test images; to train without them, add test=false")
    if settings.get("threshold") is not None:
        Criterion.parse(settings["threshold"]).check(samples[samples.split == "val"])
