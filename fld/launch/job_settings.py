"""One job's settings: what Hydra composes from those of the overrides that have an effect on it."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from omegaconf import DictConfig

from fld.errors import InputError
from fld.launch.composer import Composer, settings_of
from fld.runs.known_settings import SETTINGS, setting
from fld.runs.settings import flatten

_REFERENCE = re.compile(r"\$\{(?:oc\.\w+:)?\.*([\w.]+)")
_REQUIRED = ("out", "data", "cache", "skip_unreadable")


@dataclass
class JobSettings:
    """`overrides` and `unused` are by key. The latter says why each has no effect."""

    values: dict[str, Any]
    choices: dict[str, str]
    overrides: dict[str, str]
    unused: dict[str, str]
    wiring: dict[str, str]  # keys that only repeat another one
    swept: list[str] = field(default_factory=list)
    trial: int | None = None


def compose_job(composer: Composer, overrides: Mapping[str, str], launch: list[str]) -> JobSettings:
    """`launch` are the overrides that all jobs share, such as the launcher and `out`."""
    groups = {key: line for key, line in overrides.items() if composer.options(key)}
    base = settings_of(composer.shared([*groups.values(), *launch]))
    if missing := [key for key in _REQUIRED if key not in base]:
        raise InputError(f"{composer.name} has no {missing[0]}: start it with `defaults: [{composer.command}, _self_]`")

    kept = dict(groups)
    for key, line in overrides.items():
        if key in groups:
            continue
        if _has_key(base, key):
            kept[key] = line.lstrip("+")  # Hydra refuses to add what another job's choices may lack
        elif line.startswith("+") and _may_add(key):
            kept[key] = line
    config = composer.compose([*kept.values(), *launch])
    choices = _choices(config)
    reader = _Reader(composer.command, settings_of(config), settings_of(config, resolve=True), choices)
    _check_files(composer, reader, launch, typed=kept)

    unused = {key: reader.not_found(key) for key in overrides if key not in kept}
    for key, line in kept.items():
        if not line.startswith("~") and (reason := reader.why_unused(key, is_group=key in groups)):
            unused[key] = reason
    if set(unused) & set(kept):
        job = compose_job(composer, {key: line for key, line in overrides.items() if key not in unused}, launch)
        job.unused |= unused
        return job
    values = _for_command(reader.values, composer.command)
    wiring = {key: text for key, text in _flat_text(reader.written).items() if re.fullmatch(r"\$\{[\w.]+}", text)}
    choices = {group: choice for group, choice in choices.items() if values.get(group, "") is not None}
    return JobSettings(values, choices, {key: kept[key] for key in overrides if key in kept}, unused, wiring)


@dataclass
class _Reader:
    """Says whether anything in a job reads a key."""

    command: str
    written: dict[str, Any]
    values: dict[str, Any]
    choices: dict[str, str]

    def why_unused(self, key: str, is_group: bool = False) -> str:
        known, top = setting(key), key.partition(".")[0]
        if known.only_for not in (None, self.command):
            return f"no job uses {key}: it belongs to fld.{known.only_for}"
        if known.needs and not known.needs.holds(self.values):
            return f"no job uses {key}: {known.needs.text}"
        is_own = top not in SETTINGS and not is_group
        if (known.is_wiring or is_own) and not self.is_interpolated(top):
            return self.not_found(key)
        return ""

    def is_interpolated(self, key: str) -> bool:
        return key in {name.partition(".")[0] for name in _REFERENCE.findall(repr(self.written))}

    def not_found(self, key: str) -> str:
        top = key.partition(".")[0]
        group = "model" if setting(key).is_wiring else top
        context = f" with {group}={self.choices[group]}" if group in self.choices and key != group else ""
        others = [name for name in [*flatten(self.values), *self.choices] if name != key]
        close = difflib.get_close_matches(key, others, n=1, cutoff=0.8)
        if key in ("data.root", "data.file"):
            hint = f": add data={'table' if key == 'data.file' else 'folder (or an edition, such as livdet2015)'}"
        elif key == "experiment":
            hint = ": name the folder that holds experiment/NAME.yaml with --config-dir"
        elif setting(key).instead:
            hint = f": {setting(key).instead}"
        elif close and key not in SETTINGS:
            hint = f"; did you mean {close[0]}?"
        else:
            hint = f"; to add it, type +{key}" if setting(key).is_open and key != top else ""
        return f"no job uses {key}{context}{hint}"


def _check_files(composer: Composer, reader: _Reader, launch: list[str], typed: Mapping[str, str]) -> None:
    """A key in one of the user's files must have an effect too."""
    if "experiment" in reader.values:
        raise InputError(f"experiment/{reader.choices['experiment']}.yaml must start with `# @package _global_`")
    for key in reader.values:
        if key not in SETTINGS and key not in typed and not reader.is_interpolated(key):
            raise InputError(reader.not_found(key))
    if experiment := reader.choices.get("experiment"):
        same = [
            f"{group}={choice}" for group, choice in reader.choices.items() if group not in ("experiment", "logger")
        ]
        without = settings_of(composer.shared([*same, *launch]))
        for key in composer.keys_in("experiment", experiment):
            reason = reader.why_unused(key) if _has_key(without, key) or _may_add(key) else reader.not_found(key)
            # A key that the command line has made idle is not the file's fault.
            if reason and not (typed.keys() & {"model", "data", "split", "augment", "cv", "init"} and key in SETTINGS):
                raise InputError(f"experiment/{experiment}.yaml: {reason}")


def _choices(config: DictConfig) -> dict[str, str]:
    chosen = config.hydra.runtime.choices.items()
    return {group: choice for group, choice in chosen if choice is not None and group.isidentifier()}


def _for_command(values: Mapping[str, Any], command: str, prefix: str = "") -> dict[str, Any]:
    """A model's file brings its training recipe, which a probe does not read."""
    kept = {}
    for name, value in values.items():
        key = f"{prefix}{name}"
        if key == "trainer":
            kept[name] = _for_command(value, command, "trainer.")
        elif setting(key).only_for in (None, command):
            kept[name] = value
    return kept


def _may_add(key: str) -> bool:
    return setting(key).is_open or key.partition(".")[0] not in SETTINGS


def _flat_text(values: Mapping[str, Any]) -> dict[str, str]:
    return {key: value for key, value in flatten(values).items() if isinstance(value, str)}


def _has_key(values: Any, key: str) -> bool:
    for part in key.split("."):
        if isinstance(values, list) and part.isdigit() and int(part) < len(values):
            values = values[int(part)]
        elif isinstance(values, Mapping) and part in values:
            values = values[part]
        else:
            return False
    return True
