"""The command line, composed by Hydra into each job's settings."""

import copy
import difflib
import itertools
import math
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

# Hydra has no public way to see all jobs of a sweep before they run, hence the upper bound on its version.
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path, get_args_parser
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fld.errors import InputError, listing, missing_extra
from fld.runs.formats import find_model
from fld.runs.settings import PATH_KEYS, flatten, is_operational

MAX_JOBS = 10_000
_PACKAGE = Path(__file__).parents[1]
_CONFIG_HOME = _PACKAGE if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent  # a wheel, or a checkout
_GROUPS_OF_ARGUMENTS = ("model", "optimizer", "classifier", "trainer", "augmentation")
_LAUNCH_GROUPS = ("launcher", "sweep")


@dataclass
class JobSettings:
    values: dict[str, Any]
    choices: dict[str, str]
    typed: list[str]
    swept: list[str]


class Request:
    def __init__(self, command: str, argv: Sequence[str]) -> None:
        self.command, self.argv = command, list(argv)
        self._parser = get_args_parser()
        self._parser.prog = f"fld {command}"
        self._arguments = self._parser.parse_intermixed_args(argv)
        self.hydra = _create_hydra(command, self._arguments.config_dir)
        self._composed: dict[tuple[str, ...], DictConfig] = {}
        with _short_hydra_errors():
            self._overrides = self._parse(self._arguments.overrides)

    def show_information(self) -> bool:
        """Answer --help, --cfg or --info, if one was asked."""
        arguments, name = self._arguments, self.command
        arguments.overrides = [_with_path_quoted(text) for text in arguments.overrides]
        with _short_hydra_errors():
            if arguments.help:
                self.hydra.app_help(name, self._parser, arguments)
            elif arguments.hydra_help:
                self.hydra.hydra_help(name, self._parser, arguments)
            elif arguments.cfg:
                self.hydra.show_cfg(name, arguments.overrides, arguments.cfg, arguments.package, arguments.resolve)
            elif arguments.info:
                self.hydra.show_info(arguments.info, name, arguments.overrides)
            else:
                return False
        return True

    def command_line(self, *overrides: str, multirun: bool = False) -> str:
        """The command as typed, with `overrides` in place of those of the same keys."""
        keys = {override.partition("=")[0] for override in overrides}
        kept = [argument for argument in self.argv if argument.partition("=")[0] not in keys]
        flag = ["-m"] if multirun and not self._arguments.multirun else []
        return shlex.join(["python", "-m", f"fld.{self.command}", *flag, *kept, *overrides])

    def launch_config(self, *more: str) -> DictConfig:
        """The config whose `hydra` node holds the launcher and the ready sweep."""
        return self._compose([*(str(o.input_line) for o in self._overrides.values() if _is_about_the_launch(o)), *more])

    def jobs(self) -> list[JobSettings]:
        with _short_hydra_errors():
            ready = self.launch_config().hydra.sweeper.params or {}
            overrides = self._parse([f"{key}={value}" for key, value in ready.items()]) | self._overrides
            overrides = {key: override for key, override in overrides.items() if not _is_about_the_launch(override)}
            options = {key: _options(override) for key, override in overrides.items()}
            swept = [key for key, values in options.items() if len(values) > 1]
            self._check_sweep(swept, math.prod(map(len, options.values())), is_ready_sweep=bool(ready))

            added = {key for key, o in overrides.items() if o.is_add() or o.is_force_add()}
            added = {
                key for key in added if key.partition(".")[0] in _GROUPS_OF_ARGUMENTS or key.startswith("data.sensors")
            }
            combinations = (dict(zip(options, values, strict=True)) for values in itertools.product(*options.values()))
            jobs = [self._job(typed, added, swept) for typed in combinations]
        for key in overrides:
            if not any(key in job.typed for job in jobs):
                raise InputError(_unused(key, jobs[0]))
        return jobs

    def _job(self, typed: dict[str, Any], added: set[str], swept: list[str]) -> JobSettings:
        """Apply the overrides that this job's config groups have a use for."""
        if typed.get("init") and "model" not in typed:
            typed = _architecture_of(typed["init"]) | typed
        groups = {key: value for key, value in typed.items() if self._is_group(key)}
        base = self._compose([f"{key}={'null' if value is None else value}" for key, value in groups.items()])
        values: Any = OmegaConf.to_container(base)
        choices = values.pop("hydra")["runtime"]["choices"]
        config = OmegaConf.create(values)

        used = []
        for key, value in typed.items():
            if key in groups:
                used += [key] if values.get(key) is not None else []
            elif key in added or _has_key(values, key):
                OmegaConf.update(config, key, copy.deepcopy(value), force_add=True)
                used.append(key)
        resolved: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        choices = {group: choice for group, choice in choices.items() if values.get(group) is not None}
        return JobSettings(resolved, choices, used, swept)

    def _check_sweep(self, swept: list[str], count: int, is_ready_sweep: bool) -> None:
        if swept and not (self._arguments.multirun or is_ready_sweep):
            raise InputError(
                f"{swept[0]} has several values: add -m to run each, or quote the text: {swept[0]}=\"'A,B'\""
            )
        if fixed := [key for key in swept if is_operational(key)]:
            raise InputError(f"{fixed[0]} does not change a result, so it cannot be swept")
        if count > MAX_JOBS:
            raise InputError(f"the sweep has {count:,} jobs, more than the limit of {MAX_JOBS:,}")

    def _is_group(self, key: str) -> bool:
        return "." not in key and self.hydra.config_loader.get_group_options(key) != []

    def _parse(self, texts: Sequence[str]) -> dict[str, Override]:
        parsed = OverridesParser.create().parse_overrides([_with_path_quoted(text) for text in texts])
        return {override.key_or_group: override for override in parsed}

    def _compose(self, overrides: Sequence[str]) -> DictConfig:
        key = tuple(overrides)
        if key not in self._composed:
            self._composed[key] = self.hydra.compose_config(self.command, list(overrides), RunMode.RUN)
        return self._composed[key]


def quoted(text: str) -> str:
    """Text as Hydra's override grammar needs it."""
    return text if re.fullmatch(r"[A-Za-z/.][A-Za-z0-9/._-]*", text) else QuotedString(text, Quote.single).with_quotes()


def _create_hydra(command: str, config_dir: str | None) -> Hydra:
    for file in (_CONFIG_HOME / "sweeps").glob("*.yaml"):
        ConfigStore.instance().store(file.stem, yaml.safe_load(file.read_bytes()), group="sweep", package="_global_")
    search_path = create_config_search_path(str(_CONFIG_HOME / "conf"))
    if config_dir:
        if not Path(config_dir).is_dir():
            raise InputError(f"--config-dir {config_dir} is not a folder")
        search_path.prepend("command-line", f"file://{Path(config_dir).absolute()}")
    GlobalHydra.instance().clear()
    return Hydra.create_main_hydra2(command, search_path)


@contextmanager
def _short_hydra_errors() -> Iterator[None]:
    try:
        yield
    except MissingConfigException as error:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        if group == "hydra/launcher" and (extra := option.partition("_")[0]) in ("joblib", "submitit", "ray"):
            raise InputError(missing_extra(f"the {option} launcher", extra)) from None
        raise InputError(f"there is no {group}={option}; choose from {listing(error.options or [], most=30)}") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        message = str(error).partition("\n")[0]
        if type(error).__name__ == "OverrideParseException":
            text = str(getattr(error, "override", ""))
            message = f"cannot read '{text}': write KEY=VALUE, and quote odd text twice: KEY=\"'VALUE'\""
        raise InputError(message) from None


def _with_path_quoted(override: str) -> str:
    """Hydra's grammar rejects the accents and brackets of ordinary paths. A comma still separates values."""
    key, _, value = override.partition("=")
    if key not in (*PATH_KEYS, "out") or value in ("", "null") or value.startswith(("'", '"', "${")):
        return override
    paths = [value] if key == "out" or Path(value).expanduser().exists() else value.split(",")
    return f"{key}={','.join(map(quoted, paths))}"


def _is_about_the_launch(override: Override) -> bool:
    return override.is_hydra_override() or override.key_or_group in _LAUNCH_GROUPS


def _options(override: Override) -> list[Any]:
    if override.is_delete():
        return [None]
    if not override.is_sweep_override():
        return [override.value()]
    if not override.is_discrete_sweep():
        raise InputError(f"{override.input_line}: a sweep needs a list of values")
    texts = itertools.islice(override.sweep_string_iterator(), MAX_JOBS + 1)
    return [parsed.value() for parsed in OverridesParser.create().parse_overrides([f"value={text}" for text in texts])]


def _has_key(values: Any, key: str) -> bool:
    for part in key.split("."):
        if not isinstance(values, Mapping) or part not in values:
            return False
        values = values[part]
    return True


def _architecture_of(run: str) -> dict[str, Any]:
    """The overrides that chose a trained run's network."""
    from fld.runs.folder import RunFolder

    folder = RunFolder(find_model(run).parent)
    return dict(folder.job.architecture) if (folder.path / "config.yaml").exists() else {}


def _unused(key: str, job: JobSettings) -> str:
    group = key.partition(".")[0]
    choice = job.choices.get(group)
    close = difflib.get_close_matches(key, [*flatten(job.values), *job.choices], n=1, cutoff=0.8)
    if key in ("data.root", "data.file"):
        hint = f": add data={'table' if key == 'data.file' else 'folder (or an edition, such as livdet2015)'}"
    else:
        hint = f"; did you mean {close[0]}?" if close and close != [key] else ""
    return f"no job uses {key}" + (f" with {group}={choice}" if choice and key != group else "") + hint
