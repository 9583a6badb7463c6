"""Settings that are refused before any work starts."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from hydra.core.override_parser.types import Override
from omegaconf import DictConfig

from fld.errors import InputError, missing_extra
from fld.runs.known_settings import SETTINGS, setting
from fld.runs.settings import flatten
from fld.training.loggers.wandb_options import WandbOptions

if TYPE_CHECKING:
    import pandas as pd

_HONOURED = ("hydra/launcher", "hydra.launcher.", "hydra.sweeper.params", "hydra.searchpath", "hydra.mode")
_ONLY_GRIDS = "Hydra's sweepers are not used: for a search, add search=optuna"


def check_hydra_override(override: Override) -> None:
    key = override.key_or_group
    if not override.is_hydra_override() or key.startswith(_HONOURED):
        return
    if key.startswith(("hydra/sweeper", "hydra.sweeper")):
        raise InputError(_ONLY_GRIDS)
    if (key, override.value()) != ("hydra.job.chdir", False):
        raise InputError(f"{key} would have no effect: fld names a job's folder, and writes its config and log itself")


def check_hydra_node(hydra: DictConfig) -> None:
    """The same, for what a user's file sets."""
    if hydra.runtime.choices["hydra/sweeper"] != "basic":
        raise InputError(_ONLY_GRIDS)
    for key, is_set in {
        "job.chdir": hydra.job.chdir,
        "job.env_set": hydra.job.env_set,
        "callbacks": hydra.callbacks,
    }.items():
        if is_set:
            raise InputError(f"hydra.{key} would have no effect")


def check_settings(settings: Mapping[str, Any]) -> None:
    from fld.metrics.thresholds import Criterion

    for key, value in (flatten(settings) | dict(settings)).items():
        if instead := setting(key).instead:
            raise InputError(f"{key} cannot be set: {instead}")
        if key in SETTINGS and (check := SETTINGS[key].check) and not check.holds(value):
            raise InputError(f"{key} must be {check.text}, not {value!r}")
    if settings.get("threshold") is not None:
        Criterion.parse(settings["threshold"])
    for key in ("search", "prune"):
        if settings.get(key) and not find_spec("optuna"):
            raise InputError(missing_extra(key, "optuna"))
    _check_loggers(settings)
    if settings.get("search") and settings["test"]:
        raise InputError("a search never reads the test set: test its winner afterwards, with the command it prints")


def _check_loggers(settings: Mapping[str, Any]) -> None:
    for name, entry in (settings.get("logger") or {}).items():
        if not isinstance(entry, Mapping) or "_target_" not in entry:
            raise InputError(f"logger.{name} needs a _target_: the class of a Lightning logger")
        if name in ("tensorboard", "mlflow") and not find_spec(name):
            raise InputError(missing_extra(f"logger={name}", name))
    if "wandb" in settings:
        WandbOptions.parse(settings["wandb"])


def check_samples(settings: Mapping[str, Any], samples: "pd.DataFrame") -> None:
    from fld.metrics.thresholds import Criterion

    if "run" not in settings:
        for is_bonafide, kind in ((True, "live"), (False, "spoof")):
            if not (samples.is_bonafide[samples.split == "train"] == is_bonafide).any():
                raise InputError(f"there are no {kind} images to train on")
    elif samples.empty:
        raise InputError("there are no images to score")
    if settings.get("test") and "run" not in settings and not (samples.split == "test").any():
        raise InputError("the split leaves no test images; to train without them, add test=false")
    validation = samples[(samples.split == "val") | samples.fold.notna()]
    if settings.get("threshold") is not None:
        Criterion.parse(settings["threshold"]).check(validation)
    for key in ("patience", "prune", "search"):
        if settings.get(key) and validation.empty:
            raise InputError(f"{key} needs validation images, and this split has none")
