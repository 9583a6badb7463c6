"""Which column of a table holds what. A column that is not read is named, or asked about if it may matter."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from fld.errors import InputError, listing
from fld.samples.names import IS_BONAFIDE, SPLITS, spelling_key
from fld.samples.questions import Question
from fld.spreadsheets import column_name, read_table

# Labels under these names say by themselves which of 0 and 1 is live.
LIVE_FLAGS = ["is_bonafide", "is_bona_fide", "bonafide", "bona_fide", "is_live", "live", "is_real", "is_genuine"]
SPOOF_FLAGS = ["is_spoof", "spoof", "is_fake", "fake", "is_attack"]
# For each role, ranks of names. A higher rank wins, and columns of one rank must agree.
_NAMES = {
    "path": ["path", "file_path image_path img_path full_path relative_path probe_key", "file", "filename", "image"],
    "label": [" ".join(["label class ground_truth", *LIVE_FLAGS, *SPOOF_FLAGS]), "target", "liveness"],
    "subject": [
        "subject",
        "subject_id person person_id participant participant_id user user_id donor donor_id client_id identity",
        "finger_id",
    ],
    "material": ["attack_type", "material", "spoof_type spoof_material fake_type pai pai_species species"],
    "sensor": ["sensor", "sensor_name sensor_id scanner scanner_id device device_id"],
    "split": ["split", "partition subset set phase"],
    "dpi": ["dpi ppi"],
    "score": ["score", "liveness_score live_score"],
}
_HARMLESS = set(
    "score decision reason problem width height size format note notes comment comments hand gender sex age quality "  # noqa: SIM905
    "nfiq nfiq2 date time timestamp session impression capture filename file_name name".split()
)
_MOST_SENSORS = 12


@dataclass
class Columns:
    """`stated` maps a role to the column that the user chose for it. `typed` words such a choice for the command."""

    roles: Sequence[str]
    typed: Callable[[str, list[str]], str]
    stated: Mapping[str, str] = field(default_factory=dict)
    ignored: Sequence[str] = ()

    def read(self, file: Path, required: Sequence[str]) -> tuple[pd.DataFrame, dict[str, str]]:
        """The file's table, and the name of the column that has each role."""
        table = read_table(file, {role: self._header_test(role) for role in required})
        if missing := [name for name in [*self.stated.values(), *self.ignored] if column_name(name) not in table]:
            raise InputError(f"{file} has no column '{missing[0]}'; found {listing(table.columns)}")
        table = table.drop(columns=[column_name(name) for name in self.ignored])
        chosen = {role: name for role in self.roles if (name := self._choose(file, table, role))}
        if missing := [role for role in required if role not in chosen]:
            raise InputError(f"{file} has no column for the {missing[0]}; found {listing(table.columns)}")
        return table, chosen

    def check_unread(
        self, file: Path, table: pd.DataFrame, chosen: Mapping[str, str], sensors: Collection[str], grouping: bool
    ) -> list[str]:
        """Notes on the other columns. With `grouping`, any that divides the rows in a new way is a question."""
        unread = [name for name in table if name not in chosen.values()]
        for name in unread:
            repeated = [role for role, other in chosen.items() if _same_groups(table[name], table[other])]
            roles = _roles_by_content(name, table[name], sensors)
            if grouping and not roles and not repeated:
                roles = [role for role in _roles_by_grouping(name, table[name]) if role not in chosen]
            roles = [role for role in roles if role not in self.stated and role not in repeated]
            if roles:
                answers = {f"the {role}": self.typed(role, [name]) for role in roles if _can_be(role, table[name])}
                raise Question(
                    f"{file}: the column '{name}' ({listing(table[name].unique(), most=4)}) may matter",
                    "Add, if it holds",
                    answers | {"nothing that matters": self.typed("ignore", [*self.ignored, name])},
                )
        return [f"Did not read the columns {listing(unread, most=20)} of {file.name}"] if unread else []

    def _header_test(self, role: str) -> Callable[[str], bool]:
        if role in self.stated:
            return column_name(self.stated[role]).__eq__
        return lambda name: spelling_key(name) in map(spelling_key, " ".join(_NAMES[role]).split())

    def _choose(self, file: Path, table: pd.DataFrame, role: str) -> str:
        if role in self.stated:
            return column_name(self.stated[role])
        taken = [column_name(name) for name in self.stated.values()]
        for rank in _NAMES[role]:
            keys = [spelling_key(name) for name in rank.split()]
            names = [name for key in keys for name in table if spelling_key(name) == key and name not in taken]
            if role != "path" and not all(_same_groups(table[name], table[names[0]]) for name in names[1:]):
                answers = {f"'{name}'": self.typed(role, [name]) for name in names}
                raise Question(f"{file}: the columns {listing(names)} disagree", f"Add, if the {role} is in", answers)
            if names:
                return names[0]
        return ""


def _roles_by_content(name: str, cells: pd.Series, sensors: Collection[str]) -> list[str]:
    keys = {spelling_key(cell) for cell in cells.unique()[:100] if cell}
    if re.search(r"(^|_)(train|training|test|testing|val|validation|eval|holdout)(_|$)", name) and len(keys) <= 2:
        return ["split"]
    if not keys or name.startswith(("decision", "pred")):
        return []
    vocabularies: dict[str, Collection[str]] = {"split": SPLITS, "label": IS_BONAFIDE, "sensor": sensors}
    return [role for role, words in vocabularies.items() if keys <= set(words) or len(keys & set(words)) > 1]


def _roles_by_grouping(name: str, cells: pd.Series) -> list[str]:
    count = cells.nunique()
    if name in _HARMLESS or not 1 < count <= len(cells) / 2 or cells.str.fullmatch(r"-?\d*\.\d+|").all():
        return []
    return ["subject", "sensor", "split"] if count <= _MOST_SENSORS else ["subject"]


def _can_be(role: str, cells: pd.Series) -> bool:
    """Whether choosing a column for a role would get past reading it."""
    words = {"split": set(SPLITS), "label": set(IS_BONAFIDE)}.get(role)
    return words is None or all(spelling_key(cell) in words for cell in cells.unique() if cell)


def _same_groups(first: pd.Series, second: pd.Series) -> bool:
    return bool((first.factorize()[0] == second.factorize()[0]).all())
