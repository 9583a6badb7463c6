"""Overrides as people type them, made fit for Hydra's grammar."""

import itertools
from collections.abc import Iterable
from pathlib import Path

from hydra.core.override_parser.types import Override

from fld.errors import InputError
from fld.quoting import as_override, quoted
from fld.runs.known_settings import setting

MAX_JOBS = 10_000
_SAME_KEYS = {"hydra.run.dir": "out", "hydra.sweep.dir": "out", "+experiment": "experiment", "+debug": "debug"}


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def normalised(override: str) -> str:
    """Hydra's grammar rejects the accents and brackets of ordinary paths. A comma still separates values."""
    key, equals, value = override.partition("=")
    key = _SAME_KEYS.get(key, key)
    if not setting(key_of(key)).is_path or value in ("", "null", "true", "false"):
        return f"{key}{equals}{value}"
    is_quoted = value[0] == value[-1] and value[0] in "'\""
    for text in (value, value[1:-1]) if is_quoted else (value,):
        if _exists(text):
            return f"{key}={as_override(text)}"
    if is_quoted or value.startswith(("'", '"', "choice(")):
        return f"{key}={value}"
    paths = [value] if key == "out" or "${" in value else value.split(",")
    return f"{key}={','.join(path if path in ('true', 'false', 'null') else quoted(path) for path in paths)}"


def single_lines(overrides: Iterable[Override]) -> list[str]:
    return [str(override.input_line) for override in overrides if not override.is_sweep_override()]


def sweep_lines(override: Override) -> list[str]:
    """One override for each value of a sweep."""
    if not override.is_sweep_override():
        return [str(override.input_line)]
    if not override.is_discrete_sweep():
        raise InputError(f"{override.input_line}: a grid needs a list of values; for a range, add search=optuna")
    if getattr(override.value(), "tags", None):
        raise InputError(f"{override.input_line}: tags have an effect only with search=optuna")
    values = list(itertools.islice(override.sweep_string_iterator(), MAX_JOBS + 1))
    if not values:
        raise InputError(f"{override.input_line} gives no value")
    return [f"{override.get_key_element()}={value}" for value in values]


def _exists(path: str) -> bool:
    try:
        return Path(path).expanduser().exists()
    except (OSError, RuntimeError):  # too long a name, or no such user
        return False
