"""Hydra, set up with fld's configs and the user's."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

# Hydra has no public way to see all jobs of a sweep before they run, hence the upper bound on its version.
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fld.errors import InputError, listing, missing_extra
from fld.runs.settings import flatten

_PACKAGE = Path(__file__).parents[1]
_CONFIG_HOME = _PACKAGE if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent  # a wheel, or a checkout


class Composer:
    """Composes the primary config `name`. It leaves a global Hydra of the caller's alone."""

    def __init__(self, command: str, name: str, folders: Sequence[Path]) -> None:
        self.command, self.name = command, name
        search_path = create_config_search_path(str(_CONFIG_HOME / "conf"))
        for folder in folders:
            search_path.prepend("command-line", f"file://{folder}")
        self.loader = ConfigLoaderImpl(search_path)
        self.hydra = Hydra(command, self.loader)
        # Not an override: Hydra would take a folder named `out` beside the configs for a config group.
        self.out: str | None = None
        self._composed: dict[tuple[str, ...], DictConfig] = {}
        self._options: dict[str, list[str]] = {}
        for folder in (_CONFIG_HOME, *folders):
            for file in (folder / "sweeps").glob("*.yaml"):
                ConfigStore.instance().store(file.stem, yaml.safe_load(file.read_bytes()), "sweep", "_global_")

    def use(self, name: str) -> None:
        """Compose another primary config from now on."""
        self.name, self._composed = name, {}

    def parse(self, overrides: Sequence[str]) -> list[Override]:
        return OverridesParser.create(self.loader).parse_overrides(list(overrides))

    def options(self, group: str) -> list[str]:
        if group not in self._options:
            self._options[group] = [] if "." in group else self.loader.get_group_options(group)
        return self._options[group]

    def compose(self, overrides: Sequence[str]) -> DictConfig:
        config = self.hydra.compose_config(self.name, list(overrides), RunMode.RUN)
        if self.out is not None and "out" in config:
            config.out = self.out
        return config

    def as_yaml(self, overrides: Sequence[str], part: str, package: str | None, resolve: bool) -> str:
        """What `--cfg` prints."""
        config = self.compose(overrides)
        with hydra_interpolations(config):
            shown = self.hydra.get_sanitized_cfg(copy.deepcopy(config), part)
            OmegaConf.set_struct(shown, False)
            shown.pop("sweep", None)
            if package not in (None, "_global_") and (shown := OmegaConf.select(shown, package)) is None:
                raise InputError(f"the config has no package '{package}'")
            return OmegaConf.to_yaml(shown, resolve=resolve) if OmegaConf.is_config(shown) else f"{shown}\n"

    def shared(self, overrides: Sequence[str]) -> DictConfig:
        """`compose`, for what many jobs have in common. The result must not be changed."""
        if (key := tuple(overrides)) not in self._composed:
            self._composed[key] = self.compose(overrides)
        return self._composed[key]

    def keys_in(self, group: str, choice: str) -> list[str]:
        """The keys that one config file sets itself."""
        found = self.loader.repository.load_config(f"{group}/{choice}.yaml")
        body: Any = OmegaConf.to_container(found.config) if found else {}
        return [key for key in flatten(body) if key != "defaults" and not key.startswith("hydra.")]


def settings_of(config: DictConfig, resolve: bool = False) -> dict[str, Any]:
    """A composed config without Hydra's own node, as plain containers."""
    with hydra_interpolations(config):
        job = OmegaConf.masked_copy(config, [str(key) for key in config if key not in ("hydra", "sweep")])
        settings: Any = OmegaConf.to_container(job, resolve=resolve, throw_on_missing=resolve)
    return settings


@contextmanager
def hydra_interpolations(config: DictConfig) -> Iterator[None]:
    """Let `${hydra:...}` resolve, as it does in a Hydra job."""
    current = HydraConfig.instance()
    before, current.cfg = current.cfg, config  # type: ignore[assignment]
    try:
        yield
    finally:
        current.cfg = before


@contextmanager
def short_hydra_errors() -> Iterator[None]:
    try:
        yield
    except MissingConfigException as error:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        if group == "hydra/launcher" and (extra := option.partition("_")[0]) in ("joblib", "submitit", "ray"):
            raise InputError(missing_extra(f"the {option} launcher", extra)) from None
        if not group:
            raise InputError(f"there is no config '{option}': name its folder with --config-dir") from None
        if not error.options:
            raise InputError(f"there is no {group}/{option}.yaml: name the folder above it with --config-dir") from None
        raise InputError(f"there is no {group}={option}; choose from {listing(error.options, most=30)}") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        message = str(error).partition("\n")[0]
        if type(error).__name__ == "OverrideParseException":
            text = str(getattr(error, "override", ""))
            message = f"cannot read '{text}': write KEY=VALUE, and quote odd text twice: KEY=\"'VALUE'\""
        elif isinstance(error, yaml.YAMLError):
            message = " ".join(str(error).split())
        raise InputError(message) from None
