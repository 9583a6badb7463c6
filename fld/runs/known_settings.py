"""What fld knows about each setting, in one table. Defaults are in conf/."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from fld.metrics.monitor import MONITORS


class Rule(NamedTuple):
    """A test, and the words for what passes it."""

    holds: Callable[[Any], bool]
    text: str


@dataclass(frozen=True)
class Key:
    """A key, or a node with all the keys below it."""

    check: Rule | None = None  # of its value
    needs: Rule | None = None  # of a job's settings, or it has no effect
    only_for: str | None = None  # a command
    instead: str = ""  # it is refused, with this advice
    is_open: bool = False  # it holds a `_target_`'s arguments, so `+` can add keys
    is_wiring: bool = False  # it acts only where another key interpolates it
    is_path: bool = False
    is_private: bool = False  # it may be a name from the user's data
    is_operational: bool = False  # it changes how a job is run or logged, but not what it computes


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _whole(least: int, most: int = 2**31) -> Rule:
    bounds = f"from {least} to {most}" if most < 2**31 else f"of at least {least}"
    return Rule(lambda value: type(value) is int and least <= value <= most, f"a whole number {bounds}")


def _one_of(*options: object) -> Rule:
    return Rule(lambda value: value in options, " or ".join(str(option).lower() for option in options))


def _or(word: str | None, rule: Rule) -> Rule:
    return Rule(lambda value: value == word or rule.holds(value), f"{rule.text}, or {word or 'null'}")


def _group(name: str) -> Rule:
    text = f"chosen as a config group; in a file, put `- override /{name}: NAME` under `defaults`"
    return Rule(lambda value: value is None or isinstance(value, Mapping), text)


def _instead(advice: str) -> Key:
    return Key(instead=advice, is_open=True)


_SWITCH = _one_of(True, False)
_SHARE = Rule(lambda value: _is_number(value) and 0 <= value < 1, "a number from 0 to below 1")
_POSITIVE = Rule(lambda value: _is_number(value) and value > 0, "a positive number")
_AUGMENTED = Rule(lambda job: job["augment"], "add augment=true")
_NO_FOLDS = Rule(lambda job: not job.get("cv"), "the folds of cv are the validation; add cv=null")
_NEW_WEIGHTS = Rule(lambda job: not (job.get("init") and job["pretrained"]), "init= gives the weights")
_NOT_GD = Rule(lambda job: not job["optimizer"].get("full_batch"), "optimizer=gd accumulates the whole epoch")
_SEVERAL_DEVICES = Rule(lambda job: job["trainer"]["devices"] != 1, "use trainer=ddp")

SETTINGS = {
    "out": Key(is_path=True, is_operational=True),
    "allow_code_change": Key(_SWITCH, is_operational=True),
    "skip_unreadable": Key(_SWITCH, is_operational=True),
    "limit_images": Key(_or(None, _whole(1))),
    "logger": Key(_group("logger"), is_open=True, is_operational=True),
    "logger_timeout": Key(_POSITIVE, is_operational=True),
    "wandb": Key(is_open=True, is_operational=True),
    "launcher": Key(is_operational=True),
    "sweep": Key(is_operational=True),
    "search": Key(_group("search"), is_operational=True),
    "search.trials": Key(_whole(1, 10_000), is_operational=True),
    "search.parallel": Key(_whole(1, 1000), is_operational=True),
    "search.sampler": Key(is_open=True, is_operational=True),
    "cache": Key(),
    "cache.features": Key(_SWITCH),
    "cache.gigabytes": Key(Rule(lambda size: _is_number(size) and size >= 0, "at least 0"), is_operational=True),
    "hardware": Key(),
    "hardware.channels_last": Key(_or("auto", _SWITCH)),
    "hardware.fused_optimizer": Key(_or("auto", _SWITCH)),
    "hardware.workers": Key(_or("auto", _whole(0)), is_operational=True),
    "hardware.threads": Key(_or("auto", _whole(1)), is_operational=True),
    # The data
    "data": Key(),
    "data.root": Key(is_path=True),
    "data.file": Key(is_path=True),
    "data.sensor": Key(is_private=True),
    "data.sensors": Key(is_open=True, is_private=True),
    "data.folders": Key(is_private=True),
    "data.columns": Key(is_private=True),
    "data.subject_pattern": Key(is_private=True),
    "data.sensor_pattern": Key(is_private=True),
    "data.dpi": Key(_or(None, _whole(50, 4000))),
    "data.ids_restart": Key(_or(None, _SWITCH)),
    "data.seed": Key(_whole(0)),
    "data.train_subjects": Key(_whole(1, 100_000)),
    "data.test_subjects": Key(_whole(0)),
    "split": Key(),
    "split.seed": Key(_whole(0)),
    "split.val_share": Key(_SHARE, _NO_FOLDS),
    "split.test_share": Key(_SHARE),
    "split.folds": Key(_whole(2, 1000)),
    "split.target": Key(is_private=True),
    "split.material": Key(is_private=True),
    "cv": Key(_or(None, _whole(2, 100))),
    "test": Key(_SWITCH),
    # The network
    "model": Key(is_open=True),
    "pool": Key(is_open=True, is_wiring=True),
    "dropout": Key(_SHARE, is_wiring=True),
    "image_size": Key(_or(None, _whole(32, 4096)), is_wiring=True),
    "pretrained": Key(
        Rule(lambda value: isinstance(value, bool | str), "true, false, a file or hf-hub:NAME"),
        _NEW_WEIGHTS,
        is_wiring=True,
        is_path=True,
    ),
    "model.pretrained": Key(is_open=True, is_path=True),
    "init": Key(is_path=True),
    "run": Key(is_path=True),
    "classifier": Key(only_for="probe", is_open=True),
    "features": Key(_one_of("pooled", "maps", "lbp")),
    # Choosing
    "seed": Key(_whole(0)),
    "threshold": Key(),
    "allow_lenient": Key(_SWITCH, only_for="calibrate"),
    "monitor": Key(_one_of(*MONITORS)),
    "patience": Key(_or(None, _whole(1)), only_for="train", is_wiring=True),
    "prune": Key(_SWITCH, only_for="train", is_operational=True),
    "pruner": Key(None, Rule(lambda job: job["prune"], "add prune=true"), "train", is_open=True, is_operational=True),
    # Training
    "lr": Key(_POSITIVE, only_for="train"),
    "epochs": Key(_whole(1), only_for="train"),
    "batch_size": Key(_whole(2), only_for="train"),
    "freeze": Key(_SWITCH, only_for="train"),
    "balance": Key(_SWITCH, only_for="train"),
    "label_smoothing": Key(_SHARE, only_for="train"),
    "augment": Key(_SWITCH, only_for="train"),
    "augmentation": Key(needs=_AUGMENTED, only_for="train", is_open=True),
    "views": Key(
        _or(None, _whole(1, 100)),
        Rule(lambda job: job["augment"] and not job["patches"], "it needs augment=true, and whole images"),
        only_for="train",
    ),
    "attacks": Key(only_for="train", is_open=True),
    "attacks.views": Key(
        _whole(0, 100), Rule(lambda job: job["augment"] and job["views"], "it needs augment=true and views"), "train"
    ),
    "patches": Key(only_for="train", is_open=True),
    "patches.per_image": Key(_whole(1), only_for="train"),
    "patches.imitated_share": Key(_SHARE, only_for="train"),
    "module": Key(only_for="train", is_open=True),
    "loss": Key(_group("loss"), only_for="train", is_open=True),
    "optimizer": Key(_group("optimizer"), only_for="train", is_open=True),
    "optimizer.lr": _instead("use lr"),
    "schedule": Key(_group("schedule"), only_for="train", is_open=True),
    "schedule.interval": Key(_one_of("step", "epoch"), only_for="train", is_open=True),
    "callbacks": Key(only_for="train", is_open=True),
    # Lightning's Trainer
    "trainer": Key(only_for="train", is_open=True),
    "trainer.accelerator": Key(),
    "trainer.devices": Key(),
    "trainer.strategy": Key(_one_of("auto", "ddp", "ddp_spawn"), only_for="train"),
    "trainer.num_nodes": Key(Rule(lambda nodes: nodes == 1, "1, because a job runs on one machine"), is_open=True),
    "trainer.sync_batchnorm": Key(_SWITCH, _SEVERAL_DEVICES, only_for="train", is_open=True),
    "trainer.accumulate_grad_batches": Key(_whole(1), _NOT_GD, only_for="train", is_open=True),
    "trainer.enable_progress_bar": Key(_SWITCH, only_for="train", is_operational=True),
    "trainer.max_epochs": _instead("use epochs"),
    "trainer.callbacks": _instead("use +callbacks.NAME._target_=CLASS"),
    "trainer.logger": _instead("use logger=NAME"),
    "trainer.default_root_dir": _instead("use out"),
    "trainer.enable_checkpointing": _instead("to write no resume file, use '~callbacks.resume'"),
    "trainer.barebones": _instead("use '~logger' and trainer.enable_progress_bar=false"),
    "trainer.fast_dev_run": _instead("use debug=smoke"),
    "trainer.limit_test_batches": _instead("use limit_images, or test=false"),
    "trainer.limit_predict_batches": _instead("use limit_images"),
}


def setting(key: str) -> Key:
    """The key's own entry, or that of the nearest node above it."""
    while key and key not in SETTINGS:
        key = key.rpartition(".")[0]
    return SETTINGS.get(key, Key())
