"""The words that data sets use for classes, splits and materials."""

import re
from collections.abc import Iterable

IS_BONAFIDE = dict.fromkeys(["live", "alive", "real", "bonafide", "genuine", "original"], True) | dict.fromkeys(
    ["fake", "fakes", "spoof", "spoofs", "attack", "attacks"], False
)
SPLITS = {
    "training": "train",
    "train": "train",
    "testing": "test",
    "test": "test",
    "validation": "val",
    "valid": "val",
    "val": "val",
    "dev": "val",
}
MATERIALS = {
    "bodydouble": "body_double",
    "ecoflex": "ecoflex",
    "gelatin": "gelatin",
    "gelatine": "gelatin",
    "latex": "latex",
    "liquidecoflex": "liquid_ecoflex",
    "modasil": "modasil",
    "oomoo": "oomoo",
    "playdoh": "playdoh",
    "playdough": "playdoh",
    "rtv": "rtv",
    "silgum": "silgum",
    "silicone": "silicone",
    "woodglue": "wood_glue",
}
UNSPECIFIED_MATERIAL = "unspecified"
UNNAMED_SENSOR = "unnamed"


def spelling_key(name: str) -> str:
    """What is left of a name without its case and punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold() or name


def material_name(name: str) -> str:
    """The usual name of a known material, whatever its spelling or grade; any other name as it is."""
    return MATERIALS.get(spelling_key(name).rstrip("0123456789"), name or UNSPECIFIED_MATERIAL)


def one_spelling(names: Iterable[str]) -> dict[str, str]:
    """Map names that differ only in case or punctuation to one of them."""
    chosen: dict[str, str] = {}
    return {name: chosen.setdefault(spelling_key(name), name) for name in sorted(names)}
