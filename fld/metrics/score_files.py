"""Score files: a run's scores.csv, a table with bob.pad's columns, or what `fld predict` wrote."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from fld.console import command_text, say
from fld.errors import InputError
from fld.samples.cells import locate, read_labels, read_materials, read_numbers, read_splits, read_subjects
from fld.samples.columns import Columns
from fld.samples.names import material_name, one_spelling, shared_start
from fld.samples.questions import Question
from fld.samples.stated import Parts, Stated
from fld.samples.subjects import AUTO
from fld.samples.table import read_samples
from fld.samples.tree import Tree
from fld.samples.words import Vocabulary
from fld.spreadsheets import refuse_rows

MAX_MATERIALS = 500
ROLES = ["path", "label", "subject", "material", "sensor", "split", "score"]
_OUR_OWN = ["decision", "reason", "refused"]  # fld writes these beside a score
_FACTS = ["sensor", "subject", "split", "is_bonafide", "attack_type"]


@dataclass(frozen=True)
class Reading:
    """What the user said about score files: each role's column, those to ignore, and where the labels are."""

    columns: Mapping[str, str] = field(default_factory=dict)
    ignored: Sequence[str] = ()
    live_label: int | None = None
    labels: Path | None = None


def read_scores(file: Path, reading: Reading | None = None, unsplit: str = "test") -> pd.DataFrame:
    """The file's rows with `path`, `sensor`, `subject`, `split`, `is_bonafide`, `attack_type`, `score` and `decision`.

    An empty score is a failed image. A file that names no splits is all `unsplit`.
    """
    reading = reading or Reading()
    columns = Columns(ROLES, _typed, reading.columns, reading.ignored)
    table, chosen = columns.read(file, ["score"])
    decisions = table.get("decision", "")
    table = table.drop(columns=[name for name in _OUR_OWN if name not in chosen.values()], errors="ignore")
    for note in columns.check_unread(file, table, chosen, sensors=(), grouping=False):
        say(f"Note: {note}")
    cells = {role: table[chosen[role]] if role in chosen else pd.Series("", table.index, str) for role in ROLES}
    if reading.labels:
        facts = _facts_from_table(file, cells["path"], reading)
    elif "label" in chosen:
        facts = _facts_from_cells(file, cells, reading.live_label)
    else:
        facts = _facts_from_folders(file, cells["path"])

    if (facts.split != "").any():
        refuse_rows(file, cells["score"], facts.split == "", "is a score in no split, though other rows name theirs")
    if facts.attack_type.nunique() > MAX_MATERIALS:
        raise InputError(f"{file} names more than the limit of {MAX_MATERIALS} attack types")
    materials = {name: material_name(name) for name in facts.attack_type.unique()}
    spelling = one_spelling(materials.values())
    attack_type = facts.attack_type.map({name: spelling[material] for name, material in materials.items()})
    return facts[_FACTS].assign(
        path=cells["path"],
        split=facts.split.replace("", unsplit),
        attack_type=attack_type.mask(facts.is_bonafide, ""),
        score=read_numbers(file, cells["score"], "score"),
        decision=decisions,
    )


def fuse(tables: Sequence[pd.DataFrame]) -> pd.DataFrame | None:
    """The mean score of each image, or None unless paths show that all tables hold the same images.

    An image that failed once has failed.
    """
    if not all((table.path != "").all() and table.path.is_unique for table in tables):
        return None
    first, *others = (table.sort_values("path") for table in tables)
    identity = ["path", "split", "is_bonafide"]
    if not all(np.array_equal(table[identity], first[identity]) for table in others):
        return None
    return first.assign(score=np.mean([table.score for table in (first, *others)], axis=0), decision="")


def _typed(role: str, names: list[str]) -> str:
    return command_text(["--ignore-column", names[-1]] if role == "ignore" else ["--column", f"{role}={names[0]}"])


def _facts_from_cells(file: Path, cells: Mapping[str, pd.Series], live_label: int | None) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "sensor": cells["sensor"],
            "subject": read_subjects(cells["subject"]),
            "split": read_splits(file, cells["split"]),
            "is_bonafide": read_labels(file, cells["label"], live_label, "--live-label {}".format),
            "attack_type": read_materials(cells["label"], cells["material"]),
        }
    )


def _facts_from_table(file: Path, paths: pd.Series, reading: Reading) -> pd.DataFrame:
    """Paths are as `fld predict` was given them: from the current folder."""
    try:
        samples = read_samples(str(reading.labels), {}, reading.live_label, AUTO)
    except Question as question:
        raise _needs_labels(question.problem) from None
    known = samples.assign(path=samples.path.map(os.path.realpath)).drop_duplicates("path").set_index("path")
    located = paths.map(lambda path: os.path.realpath(locate(Path.cwd(), path)))
    refuse_rows(file, paths, ~located.isin(known.index), f"is not listed in {reading.labels}")
    return known.loc[located].set_axis(paths.index)


def _facts_from_folders(file: Path, paths: pd.Series) -> pd.DataFrame:
    if (paths == "").any():
        raise InputError(f"{file} has no is_bonafide or label column, and no paths: name one with --column label=NAME")
    files = [PurePosixPath(path.replace("\\", "/")).parts for path in paths]
    top = tuple(shared_start([parts[:-1] for parts in files]))
    words = list(map(Vocabulary({}).read, top))
    is_one_folder = len({parts[:-1] for parts in files}) == 1
    # All images may be of one class, whose folder is then among those that they share.
    classes = [depth for depth, word in enumerate(words) if word.label]
    classes = classes or [depth for depth, word in enumerate(words) if word.loose_label]
    if classes and (is_one_folder or classes[-1] == len(top) - 1):
        top = top[: classes[-1]]
    images: dict[Parts, list[str]] = {}
    for parts in dict.fromkeys(files):
        images.setdefault(parts[len(top) : -1], []).append(parts[-1])
    try:
        samples = Tree({}, Stated(None)).read(Path(*top), images)
    except Question as question:
        raise _needs_labels(f"{file} has no labels, and its paths leave a doubt: {question.problem}") from None
    except InputError:
        raise _needs_labels(f"{file} has no labels, and its paths have no live or fake folders") from None
    known = samples.set_index(samples.path.map(Path))
    located = pd.Series([Path(*parts) for parts in files], paths.index)
    refuse_rows(file, paths, ~located.isin(known.index), "is in no live or fake folder")
    say(f"Note: {file} has no labels, so they were taken from its paths' folders")
    return known.loc[located].set_axis(paths.index)


def _needs_labels(problem: str) -> InputError:
    return InputError(f"{problem}. Settle that in `fld audit`, and pass the samples.csv that it writes as --labels")
