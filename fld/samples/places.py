"""From the words of a path's folders to its class, split, sensor and material. Words that disagree are a question."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from fld.errors import listing
from fld.samples.names import is_capture
from fld.samples.questions import Question
from fld.samples.stated import Parts, Stated, by_name, by_path
from fld.samples.words import Word


@dataclass(eq=False)
class Place:
    """A folder of images: its path below the root, each part's word, and what is known so far of its images."""

    parts: Parts
    words: list[Word]
    images: list[str]
    label: str = ""
    class_depth: int = 0  # of the folder that gives the label
    split: str = ""
    sensor: str = ""
    material: str = ""
    subject: str = ""  # from a folder, not from the files' names
    subject_depth: int = 0

    @property
    def path(self) -> str:
        return "/".join(self.parts) or "."

    def deciding(self, field: str) -> list[int]:
        """The depths of the folders that have a say in a field: the last one that the user stated, or else all."""
        depths = [depth for depth, word in enumerate(self.words) if getattr(word, field)]
        return [depth for depth in depths if field in self.words[depth].stated][-1:] or depths

    def read_words(self) -> None:
        for field in ("label", "split", "sensor", "subject"):
            if depths := self.deciding(field):
                setattr(self, field, getattr(self.words[depths[0]], field))
        if self.label:
            self.class_depth = [word.label for word in self.words].index(self.label)
        elif depths := self.deciding("loose_label"):
            self.label, self.class_depth = "live", depths[-1]
        if self.label == "spoof":
            self.material = next((word.material for word in self.words if word.material), "")


def check_words_agree(places: Sequence[Place], stated: Stated) -> None:
    for field in ("label", "split", "sensor"):
        clashes: dict[tuple[str, str], list[Parts]] = {}
        for place in places:
            for depth in place.deciding(field):
                if (other := getattr(place.words[depth], field)) != getattr(place, field):
                    clashes.setdefault((getattr(place, field), other), []).append(place.parts[: depth + 1])
        for (upper, lower), folders in clashes.items():
            answers = stated.answers(["sensor", "ignore"] if field == "sensor" else [lower, upper], by_path(folders))
            raise Question(
                f"{'/'.join(folders[0])} says both {upper} and {lower}", "Add, if the last folder holds", answers
            )


def check_loose_words(places: Sequence[Place], stated: Stated) -> None:
    """A loose word is in doubt where a folder beside it has taken the class that it would have."""
    beside = {
        (place.parts[:depth], word.label)
        for place in places
        for depth, word in enumerate(place.words)
        if word.label and not word.material
    }
    doubtful = [
        place.parts[: depth + 1]
        for place in places
        for depth in place.deciding("loose_label")
        if (place.parts[:depth], place.label) in beside and not any(word.label for word in place.words[depth:])
    ]
    if doubtful:
        problem = f"'{doubtful[0][-1]}' does not settle the class of {'/'.join(doubtful[0])}"
        raise Question(problem, "Add, if it holds", stated.answers(["live", "spoof", "skip"], by_path(doubtful)))


def check_labelled(places: Sequence[Place], stated: Stated) -> None:
    """Ask about the unknown folder name with the most images that have no class."""
    total = sum(len(place.images) for place in places)
    elsewhere = {name for place in places if place.label for name in place.parts}
    taken = {depth for place in places for depth in (*place.deciding("split"), *place.deciding("sensor"))}
    counts, unlikely = Counter[str](), set()
    for place in (place for place in places if not place.label):
        unknown = {name: depth for depth, name in enumerate(place.parts) if place.words[depth].unknown}
        counts.update({name: len(place.images) for name in unknown if name not in elsewhere})
        unlikely |= {name for name, depth in unknown.items() if depth in taken or is_capture(name)}
    if names := sorted((name for name, count in counts.most_common() if count < total), key=unlikely.__contains__):
        others = f" (nor those of {listing(names[1:], most=5)})" if names[1:] else ""
        problem = f"no folder says whether the {counts[names[0]]} images in '{names[0]}' are live{others}"
        raise Question(
            problem,
            "Add, if that folder stands for",
            stated.answers(["live", "spoof", "material", "sensor", "skip"], by_name([(names[0],)])),
        )


def check_splits(places: Sequence[Place], stated: Stated) -> None:
    """Beside a test folder alone, the rest is for training. Any other image outside a split is a question."""
    splits = {(place.sensor, place.split) for place in places}
    levels = {(place.sensor, depth) for place in places for depth in place.deciding("split")}
    strays = []
    for place in (place for place in places if not place.split):
        unknown = [depth for depth, word in enumerate(place.words) if word.unknown not in ("", place.sensor)]
        beside = [depth for depth in unknown if (place.sensor, depth) in levels]
        if beside or (place.sensor, "train") in splits:
            strays += [place.parts[: depth + 1] for depth in beside or [place.class_depth]]
    if strays:
        name, _ = Counter(parts[-1] for parts in strays).most_common(1)[0]
        folders = [parts for parts in strays if parts[-1] == name]
        problem = f"the data has split folders, but {'/'.join(folders[0])} is in none"
        raise Question(problem, "Add, if it holds", stated.answers(["train", "val", "test", "skip"], by_path(folders)))
