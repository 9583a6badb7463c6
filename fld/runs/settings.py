"""A job's settings as the flat keys that users type."""

import copy
from collections.abc import Mapping
from typing import Any

from fld.files import digest

PATH_KEYS = ("data.root", "data.file", "init", "run")
# These change how a job is run or logged, but not what it computes.
OPERATIONAL_KEYS = (
    "out",
    "allow_code_change",
    "skip_unreadable",
    "logger",
    "wandb",
    "launcher",
    "sweep",
    "cache.gigabytes",
    "hardware.workers",
    "hardware.threads",
    "trainer.enable_progress_bar",
)


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def flat_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """What decides a job's result, with each config group under the name of its choice: {"pool": "max", ...}."""
    settings = {key: value for key, value in config.items() if key not in ("job", "environment")}
    flat = flatten(settings) | config["job"]["choices"]
    return {key: value for key, value in flat.items() if not is_operational(key)}


def is_operational(key: str) -> bool:
    return key in OPERATIONAL_KEYS or key.partition(".")[0] in OPERATIONAL_KEYS


def as_text(value: Any) -> str:
    if isinstance(value, list):
        return "+".join(map(as_text, value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def alias(value: Any, salt: str) -> str:
    """A stand-in that tells values apart without revealing them."""
    return digest([value, salt])[:6]


def with_operational_settings(config: Mapping[str, Any], latest: Mapping[str, Any]) -> dict[str, Any]:
    """A job that is continued takes these from the command that continues it."""
    merged = copy.deepcopy(dict(config))
    for key in OPERATIONAL_KEYS:
        group, _, name = key.rpartition(".")
        if name in (source := latest[group] if group else latest):
            (merged[group] if group else merged)[name] = source[name]
    return merged
