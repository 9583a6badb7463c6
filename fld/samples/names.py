"""The words that data sets use for classes, splits and materials."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile

# Loose words also name a stage of processing, as in fake/original.
LOOSE_LIVE_WORDS = ["real", "reals", "original", "originals"]
_LIVE_WORDS = ["live", "lives", "alive", "bonafide", "bonafides", "genuine", "genuines", *LOOSE_LIVE_WORDS]
_SPOOF_WORDS = ["fake", "fakes", "spoof", "spoofs", "spoofed", "attack", "attacks"]
IS_BONAFIDE = dict.fromkeys(_LIVE_WORDS, True) | dict.fromkeys(_SPOOF_WORDS, False)
SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev", "devel", "development"], "val"),
    **dict.fromkeys(["test", "testing", "eval", "evaluation"], "test"),
}
MATERIALS = {
    "bodydouble": "body_double",
    "dragonskin": "dragon_skin",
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
    "silicon": "silicone",
    "silicone": "silicone",
    "wax": "wax",
    "woodglue": "wood_glue",
}
UNSPECIFIED_MATERIAL = "unspecified"
UNNAMED_SENSOR = "unnamed"
PERSON_WORDS = "subject|subj|sub|s|person|p|participant|user|u|donor|volunteer|individual|client|id"
FINGER_WORDS = "finger|f"
PERSON_ID = re.compile(rf"(?:{PERSON_WORDS})[ _-]?\d+(?=$|_)", re.IGNORECASE)
ANY_ID = re.compile(rf"(?:(?:{PERSON_WORDS}|{FINGER_WORDS})[ _-]?)?\d+(?=$|_)", re.IGNORECASE)
FEWEST_SUBJECTS = 5  # fewer groups are more likely sensors, sessions or materials
# These tell one capture of a subject from another.
_CAPTURE_WORDS = set(
    "session sess visit day capture pres take trial impression attempt batch shard frame hand left right thumb index "  # noqa: SIM905
    "middle ring little pinky flat rolled dry wet normal raw cropped processed aug augmented cooperation".split()
)
_CAPTURE_QUALIFIERS = {"finger", "ds", "with", "without"}
_DAY, _MONTH = r"(0[1-9]|[12]\d|3[01])", r"(0[1-9]|1[0-2])"
_DATE = re.compile(rf"(20\d\d[-_.]?{_MONTH}[-_.]?{_DAY}|{_DAY}[-_.]?{_DAY}[-_.]?20\d\d)([-_T ]?[\d.:-]{{4,}})?")
_WORD = re.compile(r"\d+|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")


def caseless(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def spelling_key(name: str) -> str:
    """What is left of a name without its case, punctuation and Unicode form."""
    return re.sub(r"[\W_]+", "", caseless(name)) or name


def words_in(name: str) -> list[str]:
    """Part a name at punctuation, capitals and numbers."""
    return _WORD.findall(name)


def shared_start(sequences: Iterable[Sequence[str]]) -> list[str]:
    """The folders, or the letters, with which all begin."""
    return [first for first, *_ in takewhile(lambda items: len(set(items)) == 1, zip(*sequences, strict=False))]


def is_date(name: str) -> bool:
    return bool(_DATE.fullmatch(name))


def is_capture(name: str) -> bool:
    """Whether a name such as session2, LEFT_THUMB or pres_A_01 only tells a subject's captures apart."""
    words = {word.lower() for word in words_in(name) if len(word) > 1 and not word.isdigit()} - _CAPTURE_QUALIFIERS
    return bool(words) and words <= _CAPTURE_WORDS


def material_name(name: str) -> str:
    """The usual name of a known material, whatever its spelling or grade; any other name as it is."""
    return MATERIALS.get(spelling_key(name).rstrip("0123456789"), name or UNSPECIFIED_MATERIAL)


def one_spelling(names: Iterable[str], key: Callable[[str], str] = spelling_key) -> dict[str, str]:
    """Map names with the same key to one of them."""
    chosen: dict[str, str] = {}
    return {name: chosen.setdefault(key(name), name) for name in sorted(names)}
