"""Folder levels whose names are not known words. What the tree shows settles each one, or it is a question."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse

from fld.console import say_once
from fld.errors import listing
from fld.samples.names import ANY_ID, FEWEST_SUBJECTS, IS_BONAFIDE, PERSON_ID, caseless, is_capture, is_date, words_in
from fld.samples.places import Place
from fld.samples.questions import Question
from fld.samples.stated import Stated, by_name

_NUMBER = re.compile(r"\d+(?=$|_)")
# Pooling these could put one image, or one id of two fingers, on both sides.
_VERSION = re.compile(r"(livdet)?[ _-]?20[0-3]\d|(fold|split|run|version|v)[ _-]?\d+", re.IGNORECASE)
_NUMBERED = re.compile(r"_\d\d$")
_MOST_MATERIALS = 30


@dataclass
class Level:
    """Unknown folders equally far below the root, or below their class. `depths` says where each place has one."""

    zone: str  # live or spoof below a class folder, or else empty
    depths: dict[Place, int]

    @cached_property
    def name_of(self) -> dict[Place, str]:
        return {place: place.words[depth].unknown for place, depth in self.depths.items()}

    @cached_property
    def names(self) -> set[str]:
        return set(map(caseless, self.name_of.values()))

    @property
    def patterns(self) -> list[str]:
        return by_name({place.parts[: depth + 1] for place, depth in self.depths.items()})

    def all_match(self, pattern: re.Pattern[str]) -> bool:
        return all(map(pattern.match, self.names))

    def __str__(self) -> str:
        return listing(sorted(set(self.name_of.values())), most=6)


class Levels:
    """Settles the levels of labelled places. `subjects` are those that the files' paths give, where they give any."""

    def __init__(
        self, places: Sequence[Place], stated: Stated, subjects: Mapping[Place, set[str]], has_pattern: bool
    ) -> None:
        self.places, self.stated, self.subjects, self.has_pattern = places, stated, subjects, has_pattern
        self.open = _levels_of(places)
        live = [place for place in places if place.label == "live"]
        self._live_names = {caseless(name) for place in live for name in (*place.parts, *subjects[place])}
        self._live_has_levels = any(
            word.subject or "sensor" in word.stated for place in live for word in place.words[place.class_depth :]
        )

    def settle_sensors(self) -> None:
        """First, since splits are compared within a sensor."""
        self.open = [level for level in self.open if not self._read_as_sensors(level)]

    def settle_the_rest(self, numbered_materials: bool) -> None:
        for level in self.open:
            if self._read_as_subjects(level):
                continue
            if self._holds_materials(level):
                for place, name in level.name_of.items():
                    place.material = _NUMBERED.sub("", name) if numbered_materials else name
            elif not self._divides_nothing(level):
                raise self._question(level)

    def _read_as_sensors(self, level: Level) -> bool:
        if any(place.sensor for place in level.depths) or level.all_match(ANY_ID):
            return False
        if level.all_match(_VERSION) or self._is_beside(level, "split") or self._is_beside(level, "label"):
            return False
        if not self._is_beside(level, "sensor") and not self._look_like_sensors(level):
            return False
        for place, name in level.name_of.items():
            place.sensor = name
        return True

    def _look_like_sensors(self, level: Level) -> bool:
        """A few folders that each hold both classes, and several subjects or a split of their own."""
        is_above_splits = all(any(word.split for word in place.words[depth:]) for place, depth in level.depths.items())
        if len(level.names) == 1:
            return is_above_splits and self._divides_nothing(level)
        if not level.names <= self._live_names or self._is_live_only(level) or self._match_subjects(level):
            return False
        splits: dict[str, set[str]] = defaultdict(set)
        subjects: dict[str, set[str]] = defaultdict(set)
        for place, name in level.name_of.items():
            ids = {word.unknown for word in place.words if PERSON_ID.match(word.unknown)}
            subjects[name].update(ids or filterfalse(is_date, self.subjects[place]))
            splits[name].add(place.split)
        is_few = len(level.names) < FEWEST_SUBJECTS
        if is_above_splits and (is_few or min(map(len, splits.values())) > 1):
            return True
        if not is_few or min(map(len, subjects.values())) < 2:
            return False
        otherwise = self.stated.answers(["subject", "ignore"], level.patterns)
        say_once(f"Took the folders {level} for sensors. If they are not, add {' or '.join(otherwise.values())}")
        return True

    def _read_as_subjects(self, level: Level) -> bool:
        is_id = level.all_match(ANY_ID) and not all(map(_VERSION.fullmatch, level.names))
        is_many = len(level.names) >= FEWEST_SUBJECTS
        is_materials = not is_id and self._holds_materials(level)
        if self._match_subjects(level) and (is_id or is_many or self.has_pattern) and not is_materials:
            if not self.has_pattern:
                self._set_subjects(level)
            return True
        if not is_id:
            return False
        if self.has_pattern or all(any(word.subject for word in place.words) for place in level.depths):
            return True
        if outer := {place.subject for place in level.depths if place.subject}:
            if all(map(PERSON_ID.match, outer)):
                return True
            if not level.all_match(PERSON_ID):
                return len(level.names) < len(outer)  # a subject's fingers or captures
        elif level.all_match(_NUMBER) and not is_many:
            return False
        self._set_subjects(level)
        return True

    def _set_subjects(self, level: Level) -> None:
        for place, name in level.name_of.items():
            if not any(word.subject for word in place.words):
                match = ANY_ID.match(name)
                place.subject, place.subject_depth = match[0] if match else name, level.depths[place]

    def _match_subjects(self, level: Level) -> bool:
        """Whether there is one folder name for each subject of the files' names."""
        pairs = {
            (caseless(name), each) for place, name in level.name_of.items() for each in self.subjects[place] or [""]
        }
        return len(pairs) > 1 and _is_function(pairs) and _is_function((each, name) for name, each in pairs)

    def _holds_materials(self, level: Level) -> bool:
        """Names that only spoofs have."""
        if level.zone != "spoof" or any(place.material for place in level.depths) or level.names & self._live_names:
            return False
        words = {word.lower() for name in level.name_of.values() for word in words_in(name)}
        if level.all_match(_NUMBER) or any(IS_BONAFIDE.get(word) for word in words):
            return False
        # Where live images lie in named folders too, these may be other people's.
        named = [other for other in self.open if other.zone == "live" and not other.all_match(ANY_ID)]
        is_plain = not named and not self._live_has_levels and len(level.names) <= _MOST_MATERIALS
        return is_plain or self._is_beside(level, "material")

    def _divides_nothing(self, level: Level) -> bool:
        """Whether each sensor has one name here, or each class or split one number."""
        is_loose = level.zone == "live" and not all(place.deciding("label") for place in level.depths)
        places = [place for place in self.places if level.zone in ("", place.label)]
        fields = ["sensor", "label", "split"] if level.all_match(_NUMBER) else ["sensor"]
        return not is_loose and any(
            _is_function((getattr(place, field), level.name_of.get(place)) for place in places) for field in fields
        )

    def _is_live_only(self, level: Level) -> bool:
        in_spoofs = {caseless(word.unknown) for place in self.places if place.label == "spoof" for word in place.words}
        return not level.names <= in_spoofs

    def _is_beside(self, level: Level, field: str) -> bool:
        """Whether a folder with the same parent, or the same place in another split, is wholly known as a `field`."""
        parents = {_shape(place, depth) for place, depth in level.depths.items()}
        return any(
            _shape(place, depth) in parents and not place.words[depth].unknown
            for place in self.places
            for depth in place.deciding(field)
        )

    def _question(self, level: Level) -> Question:
        meanings = ["subject", "sensor", *(["material"] if level.zone else []), "ignore"]
        place = next(iter(level.depths))
        if len(level.names) == 1 and len({place.label for place in level.depths}) == 1:
            meanings = ["live", "spoof", *meanings]
        problem = f"cannot tell what the folders {level} mean, as in {place.path}"
        answers = self.stated.answers(meanings, level.patterns)
        if len(level.names) == 1:
            answers |= self.stated.answers(["skip"], level.patterns)
        return Question(problem, "Add, if they name", answers)


def _levels_of(places: Sequence[Place]) -> list[Level]:
    """From the top down, with ids apart from other names."""
    found: dict[tuple[str, int, bool], dict[Place, int]] = defaultdict(dict)
    for place in places:
        for depth, word in enumerate(place.words):
            if word.unknown and not is_capture(word.unknown) and not is_date(word.unknown):
                zone, step = (place.label, depth - place.class_depth) if depth > place.class_depth else ("", depth)
                found[zone, step, bool(ANY_ID.match(word.unknown))][place] = depth
    return [Level(zone, depths) for (zone, _, _), depths in sorted(found.items())]


def _shape(place: Place, depth: int) -> tuple[str, ...]:
    return tuple("" if word.split else name for name, word in zip(place.parts[:depth], place.words, strict=False))


def _is_function(pairs: Iterable[tuple[Hashable, Hashable]]) -> bool:
    """Whether each first member comes with only one second member."""
    return max(Counter(first for first, _ in set(pairs)).values()) == 1
