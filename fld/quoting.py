"""Values as Hydra's override grammar needs them."""

import re
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString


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
