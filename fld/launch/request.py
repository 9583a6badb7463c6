"""A command line, and the jobs that it asks for."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import yaml
from hydra._internal.utils import get_args_parser
from hydra.core.override_parser.types import Override
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from fld.console import command_text, progress
from fld.errors import InputError, listing
from fld.launch.checks import check_hydra_node, check_hydra_override
from fld.launch.composer import Composer, hydra_interpolations, short_hydra_errors
from fld.launch.job_settings import JobSettings, compose_job
from fld.launch.overrides import MAX_JOBS, key_of, normalised, single_lines, sweep_lines
from fld.quoting import as_override, escaped
from fld.runs.known_settings import SETTINGS, setting
from fld.runs.settings import is_operational

_OPTIONAL_GROUPS = ("logger", "launcher", "sweep", "search", "debug", "experiment")
_LAUNCH_KEYS = ("launcher", "sweep")


class Request:
    """Takes Hydra's own flags and overrides."""

    def __init__(self, command: str, argv: Sequence[str]) -> None:
        self.command, self.argv = command, list(argv)
        self.parser = get_args_parser()
        self.parser.prog = f"fld {command}"
        self.flags = flags = self.parser.parse_intermixed_args(argv)
        if flags.experimental_rerun:
            raise InputError("to repeat a run, use --config-path RUN --config-name config")
        if (flags.resolve or flags.package) and not (flags.cfg or flags.help):
            raise InputError("--resolve and --package have an effect only with --cfg")
        self._folders = [_folder(name) for name in (flags.config_dir, flags.config_path) if name]
        with short_hydra_errors():
            self.composer = Composer(command, flags.config_name or command, self._folders)
            self.typed = {} if flags.shell_completion else self._parse(flags.overrides)
            out = self.typed.pop("out", None)
            self._saved_choices = self._use_saved_config()
            if out and out.is_sweep_override():
                raise InputError("out does not change a result, so it cannot be swept")
            self.composer.out = str(out.value()) if out else None

    def command_line(self, *overrides: str, multirun: bool = False) -> str:
        """The command as typed, with `overrides` in place of those of the same keys."""
        keys = set(map(key_of, overrides))
        kept = [argument for argument in self.argv if key_of(normalised(argument)) not in keys]
        flag = ["-m"] if multirun and not self.flags.multirun else []
        return command_text(["python", "-m", f"fld.{self.command}", *flag, *kept, *overrides])

    def command_for(self, overrides: Iterable[str]) -> str:
        """A command with this one's config folders, and other overrides."""
        flags = [word for pair in zip(["--config-dir", "--config-path"], self._folders, strict=False) for word in pair]
        flags += ["--config-name", self.flags.config_name] if self.flags.config_name else []
        return command_text(["python", "-m", f"fld.{self.command}", *map(str, flags), *overrides])

    @cached_property
    def launch_config(self) -> DictConfig:
        """The config whose `hydra` node holds the launcher and any sweep file's parameters."""
        groups = [override for key, override in self.typed.items() if self.composer.options(key)]
        about_the_launch = [override for override in self.typed.values() if _is_about_the_launch(override)]
        with short_hydra_errors():
            config = self.composer.compose(list(dict.fromkeys(single_lines([*groups, *about_the_launch]))))
            check_hydra_node(config.hydra)
        return config

    @cached_property
    def out(self) -> Path:
        """Hydra's own output folders follow `out`, and either may be set in its place."""
        config = self.launch_config
        with short_hydra_errors(), hydra_interpolations(config):
            out = str(config.get("out"))
            folders = [str(config.hydra.run.dir), str(config.hydra.sweep.dir)]
        changed = [folder for folder in folders if folder != out] or [out]
        folder = Path(changed[-1 if self.flags.multirun else 0]).expanduser().absolute()
        self.composer.out = escaped(str(folder))  # so that all jobs see the same ${now:...}
        return folder

    @cached_property
    def overrides(self) -> dict[str, Override]:
        """Those of the jobs: a sweep file's, and the command line's over them."""
        with short_hydra_errors():
            merged = self._parse([f"{key}={value}" for key, value in self._sweep_file.items()]) | self.typed
        return {key: override for key, override in merged.items() if not _is_about_the_launch(override)}

    @property
    def is_search(self) -> bool:
        return bool(self.launch_config.get("search"))

    @property
    def searched(self) -> dict[str, Override]:
        """What a search draws. Several seeds are not drawn: each trial runs them all."""
        sweeps = {key: override for key, override in self.overrides.items() if override.is_sweep_override()}
        return {key: override for key, override in sweeps.items() if self.is_search and key != "seed"}

    def jobs(self, drawn: Mapping[str, str] | None = None) -> list[JobSettings]:
        """Every combination of the overrides' values, with the values that a search has `drawn`."""
        drawn, options = drawn or {}, {}
        with short_hydra_errors():
            for key, override in self.overrides.items():
                if key in drawn:
                    options[key] = [f"{override.get_key_element()}={drawn[key]}"]
                elif key not in self.searched:
                    options[key] = sweep_lines(override)
            swept = [key for key, lines in options.items() if len(lines) > 1 or key in drawn]
            count = math.prod(map(len, options.values()))
            self._check_sweep(swept, count)
            combinations = progress(itertools.product(*options.values()), "Composing", count)
            jobs = [self._job(dict(zip(options, lines, strict=True)), swept) for lines in combinations]
        for key in options:
            if not drawn and all(key in job.unused for job in jobs):
                raise InputError(jobs[0].unused[key])
        return jobs

    def _job(self, overrides: dict[str, str], swept: list[str]) -> JobSettings:
        out = self.out
        job = compose_job(self.composer, overrides, self.launch_overrides)
        if job.values.get("init") and job.values.get("model") and not self._saved_choices:
            from fld.launch.earlier_runs import architecture_overrides

            inherited = architecture_overrides(self.composer, job.values["init"])
            if overrides.get("model", inherited["model"]) == inherited["model"]:
                job = compose_job(self.composer, inherited | overrides, self.launch_overrides)
        job.values["out"], job.choices = str(out), self._saved_choices | job.choices
        job.swept = [key for key in swept if key in job.overrides]
        return job

    @cached_property
    def launch_overrides(self) -> list[str]:
        return single_lines(filter(_is_about_the_launch, self.typed.values()))

    @cached_property
    def _sweep_file(self) -> dict[str, str]:
        """Its parameters. One that the user wrote without a package header lies under `sweep`."""
        config = self.launch_config
        nodes = [config.hydra.sweeper.params, OmegaConf.select(config, "sweep.hydra.sweeper.params")]
        parameters = {key: value for node in nodes if node for key, value in node.items_ex(resolve=False)}
        choice = config.hydra.runtime.choices.get("sweep")
        if choice and (not parameters or set(config.get("sweep") or ()) - {"hydra"}):
            raise InputError(f"the sweep '{choice}' must list all its overrides under hydra.sweeper.params")
        return {key: value if isinstance(value, str) else as_override(value) for key, value in parameters.items()}

    def _check_sweep(self, swept: list[str], count: int) -> None:
        is_multirun = self.flags.multirun or self.launch_config.hydra.mode == RunMode.MULTIRUN
        if swept and not (is_multirun or self._sweep_file or self.is_search):
            example = f"{swept[0]}=\"'A,B'\""
            raise InputError(f"{swept[0]} has several values: add -m to run each, or quote the text: {example}")
        fixed = [key for key, override in self.typed.items() if override.is_sweep_override()]
        if fixed := [key for key in [*swept, *fixed] if is_operational(key) or key.startswith("hydra")]:
            raise InputError(f"{fixed[0]} does not change a result, so it cannot be swept")
        if count > MAX_JOBS:
            raise InputError(f"the sweep has {count:,} jobs, more than the limit of {MAX_JOBS:,}")

    def _parse(self, texts: Sequence[str]) -> dict[str, Override]:
        parsed = self.composer.parse([self._as_hydra_deletes(normalised(text)) for text in texts])
        for override in parsed:
            check_hydra_override(override)
        return {override.key_or_group: override for override in parsed}

    def _as_hydra_deletes(self, text: str) -> str:
        """`~key` and `key=null` mean the same. Hydra wants the first for a group, and fld reads a plain key as null."""
        key = key_of(text)
        if text not in (f"~{key}", f"{key}=null") or key.startswith("hydra"):
            return text
        if not self.composer.options(key):
            return text if setting(key).is_open and key not in SETTINGS else f"{key}=null"
        if key not in _OPTIONAL_GROUPS:
            raise InputError(f"{key} cannot be left out: choose from {listing(self.composer.options(key), most=30)}")
        return f"~{key}"

    def _use_saved_config(self) -> dict[str, str]:
        """If the primary config is a run's config.yaml: the choices that it was made from."""
        name = self.composer.name.removesuffix(".yaml")
        file = next((file for folder in self._folders[::-1] if (file := folder / f"{name}.yaml").is_file()), None)
        if self.flags.config_path and not file:
            raise InputError(f"{self.flags.config_path} holds no {name}.yaml: name its config with --config-name")
        saved = yaml.safe_load(file.read_bytes()) if file else None
        if not isinstance(saved, dict) or "job" not in saved:
            return {}
        from fld.launch.earlier_runs import repeat

        self.composer.use(self.command)
        return repeat(
            self.composer, saved, [key for key in self.typed if key.isidentifier() and self.composer.options(key)]
        )


def _folder(name: str) -> Path:
    if not (folder := Path(name).expanduser().absolute()).is_dir():
        raise InputError(f"the config folder {name} does not exist")
    return folder


def _is_about_the_launch(override: Override) -> bool:
    return override.is_hydra_override() or override.key_or_group in _LAUNCH_KEYS
