"""The words that data sets use for classes, splits and materials."""

import re
import unicodedata
from collections.abc import Callable, Iterable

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


def caseless(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def spelling_key(name: str) -> str:
    """What is left of a name without its case, punctuation and Unicode form."""
    return re.sub(r"[\W_]+", "", caseless(name)) or name


def material_name(name: str) -> str:
    """The usual name of a known material, whatever its spelling or grade; any other name as it is."""
    return MATERIALS.get(spelling_key(name).rstrip("0123456789"), name or UNSPECIFIED_MATERIAL)


def one_spelling(names: Iterable[str], key: Callable[[str], str] = spelling_key) -> dict[str, str]:
    """Map names with the same key to one of them."""
    chosen: dict[str, str] = {}
    return {name: chosen.setdefault(key(name), name) for name in sorted(names)}
