"""Overrides as people type them, made fit for Hydra's grammar."""

import re
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from fld.runs.known_settings import setting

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


def quoted(text: str) -> str:
    """Text as Hydra's override grammar needs it."""
    is_plain = re.fullmatch(r"[A-Za-z/][A-Za-z0-9/._-]*", text) and text.lower() not in (
        "true",
        "false",
        "null",
        "inf",
        "nan",
    )
    return text if is_plain else QuotedString(text, Quote.single).with_quotes()


def escaped(text: str) -> str:
    """Text in which OmegaConf finds no interpolation."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def as_override(value: Any) -> str:
    """The text that gives exactly this value."""
    if isinstance(value, str):
        return quoted(escaped(value))
    if isinstance(value, list | tuple):
        return f"[{','.join(map(as_override, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{as_override(each)}" for key, each in value.items()) + "}"
    return "null" if value is None else str(value).lower()


def _exists(path: str) -> bool:
    try:
        return Path(path).expanduser().exists()
    except (OSError, RuntimeError):  # too long a name, or no such user
        return False
