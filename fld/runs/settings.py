"""A job's settings as the flat keys that users type."""

from collections.abc import Mapping
from typing import Any

from fld.files import digest
from fld.runs.known_settings import SETTINGS, setting
from fld.runs.record import JobRecord

PATH_KEYS = tuple(key for key, known in SETTINGS.items() if known.is_path)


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


def deciding_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """The resolved settings that decide a result, given its samples and the model that it starts from."""
    elsewhere = ("job", "environment", "data", "split", "init", "run", "test")
    flat = flatten({key: value for key, value in config.items() if key not in elsewhere})
    return {
        key: "a file" if is_local_path(key, value) else value for key, value in flat.items() if not is_operational(key)
    }


def identity(config: Mapping[str, Any], job: JobRecord, with_seed: bool = True) -> str:
    settings = deciding_settings(config)
    if not with_seed:  # classifiers hold a copy of the seed
        settings = {key: value for key, value in settings.items() if key != "seed" and "random_state" not in key}
    inputs = [job.images, job.start, job.marks] if job.images else flat_settings(config)  # the job cannot start
    return digest([job.command, settings, inputs])[:8]


def is_operational(key: str) -> bool:
    return setting(key).is_operational


def is_local_path(key: str, value: Any) -> bool:
    return setting(key).is_path and isinstance(value, str) and not value.startswith("hf-hub:")


def as_text(value: Any) -> str:
    if isinstance(value, list):
        return "+".join(map(as_text, value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def alias(value: Any, salt: str) -> str:
    """A stand-in that tells values apart without revealing them."""
    return digest([value, salt])[:6]
