"""What one folder's name says, by its words or because the user stated it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache

from fld.samples.names import ANY_ID, IS_BONAFIDE, LOOSE_LIVE_WORDS, MATERIALS, SPLITS, spelling_key, words_in

_FILLERS = "set data dataset db images image imgs img fingerprints fingerprint fingers prints samples scans files"
_NEGATIONS = {"no", "non", "not", "pre"}
_LONGEST_COMPOUND = 80


@dataclass(frozen=True)
class Word:
    """Each field is empty where the name says nothing of it. `unknown` is the part that is not understood."""

    label: str = ""  # live or spoof
    loose_label: str = ""  # from a word such as `real`, which yields to a clear one
    split: str = ""
    sensor: str = ""
    material: str = ""
    subject: str = ""
    unknown: str = ""
    stated: frozenset[str] = frozenset()  # the fields that the user set, which outrank other folders' words

    @property
    def is_unknown(self) -> bool:
        return bool(self.unknown) and self == Word(unknown=self.unknown)

    def meaning(self, meaning: str, name: str) -> "Word":
        """This word, once the user has listed its folder `name` under a key of `data.folders`."""
        own_name, settled = self.unknown or name, replace(self, unknown="")
        if meaning in ("live", "spoof"):
            return replace(settled, label=meaning, stated=self.stated | {"label"})
        if meaning in ("train", "val", "test"):
            return replace(settled, split=meaning, stated=self.stated | {"split"})
        if meaning == "material":
            return replace(settled, label="spoof", material=self.material or own_name, stated=self.stated | {"label"})
        if meaning == "sensor":
            return replace(settled, sensor=self.sensor or own_name, stated=self.stated | {"sensor"})
        if meaning == "subject":
            return replace(settled, subject=own_name) if self.unknown else Word(subject=name)
        return settled if self.unknown else Word()


class Vocabulary:
    """Reads folder names. `sensors` maps the key of each spelling to the sensor's name."""

    def __init__(self, sensors: Mapping[str, str]) -> None:
        self._terms = {
            **dict.fromkeys(_FILLERS.split(), ("filler", "")),
            **{key: ("material", name) for key, name in MATERIALS.items()},
            **{key: ("split", split) for key, split in SPLITS.items()},
            **{key: ("label", "live" if is_live else "spoof") for key, is_live in IS_BONAFIDE.items()},
            **dict.fromkeys(LOOSE_LIVE_WORDS, ("loose_label", "live")),
            **{key: ("sensor", name) for key, name in sensors.items()},
        }
        self.read = cache(self._read)

    def _read(self, name: str) -> Word:
        key = spelling_key(name)
        terms = next(self._parse(key), None) if len(key) <= _LONGEST_COMPOUND else None
        if terms is None:
            return self._with_id(name) or _with_split_word(name)
        meanings = [term for term in terms if term[0] != "filler"]
        found = dict(meanings)
        if "material" in found:  # a number beside a material is its grade, or counts captures
            found = {"label": "spoof"} | found | {"unknown": ""}
        is_mixed = len(dict(meanings)) < len(set(meanings)) or {"label", "loose_label"} <= found.keys()
        is_numbered_device = found.get("split") == "val" and "unknown" in found  # dev01
        if is_mixed or is_numbered_device or list(found) == ["unknown"]:
            return Word(unknown=name)
        return Word(**found)  # type: ignore[arg-type]

    def _with_id(self, name: str) -> Word | None:
        """`s01_live` names a subject and a class."""
        first, _, rest = name.partition("_")
        if rest and ANY_ID.fullmatch(first) and not (word := self.read(rest)).unknown and word != Word():
            return replace(word, unknown=first)
        return None

    def _parse(self, key: str) -> Iterator[list[tuple[str, str]]]:
        """The ways in which `key` is made of terms and numbers alone, longest terms first."""
        if not key:
            yield []
        number = key[: len(key) - len(key.lstrip("0123456789"))]
        for end in range(len(key), max(len(number) - 1, 0), -1):
            if (start := key[:end]) in self._terms or start == number:
                term = self._terms.get(start, ("unknown", start))
                yield from ([term, *rest] for rest in self._parse(key[end:]))


def _with_split_word(name: str) -> Word:
    """`MyScannerTrain` names a split and something unknown. `train_test_split` and `pre_train` name no split."""
    words = words_in(name)
    keys = [word.lower() for word in words]
    if sum(key in SPLITS for key in keys) == 1 and not _NEGATIONS & set(keys):
        for index in (0, -1):
            if keys[index].startswith(("train", "test")) and keys[index] in SPLITS:
                return Word(split=SPLITS[words.pop(index).lower()], unknown="".join(words))
    return Word(unknown=name)
