"""Settings taken from an earlier run: its whole config, to repeat it, or its network, to start from it."""

from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf

from fld.console import command_text
from fld.errors import InputError
from fld.launch.composer import Composer, settings_of
from fld.quoting import as_override, escaped
from fld.runs.folder import RunFolder
from fld.runs.formats import find_model
from fld.runs.record import JobRecord
from fld.runs.settings import flat_settings

_NOT_OF_THE_ARCHITECTURE = ("_target_", "pretrained", "dropout")


def repeat(composer: Composer, saved: Mapping[str, Any], typed_groups: Collection[str]) -> dict[str, str]:
    """Make a run's config.yaml the composer's primary config, and return the choices that it was made from."""
    job = JobRecord.read(saved["job"])
    if job.command != composer.command:
        raise InputError(f"that config is a job of fld.{job.command}, not of fld.{composer.command}")
    if not job.repeat:
        flat = flat_settings(saved)
        words = ["python", "-m", f"fld.{job.command}", *(f"{key}={as_override(flat[key])}" for key in job.typed)]
        raise InputError(f"that config has format 1, whose keys have changed. To repeat it: {command_text(words)}")

    left_out = ("job", "environment", "search", *typed_groups)
    config = OmegaConf.create(_literal({key: value for key, value in saved.items() if key not in left_out}))
    for key, reference in job.wiring.items():
        source = reference.strip("${}")
        if key.partition(".")[0] in typed_groups:
            continue
        if source not in typed_groups and OmegaConf.select(config, key) != OmegaConf.select(config, source):
            raise InputError(f"in that config, {key} repeats {source}: give both the same value")
        OmegaConf.update(config, key, reference, merge=False)

    defaults = composer.shared([])
    own = OmegaConf.to_container(OmegaConf.masked_copy(defaults.hydra, ["output_subdir", "run", "sweep", "help"]))
    groups = dict.fromkeys(["launcher", "sweep", *typed_groups])
    config.merge_with({"out": settings_of(defaults)["out"], "hydra": own})
    config.defaults = ["_self_", *({group: None} for group in groups)]
    composer.use(f"run-{job.id}")
    ConfigStore.instance().store(composer.name, config)
    return {group: choice for group, choice in job.choices.items() if group not in typed_groups}


def architecture_overrides(composer: Composer, run: str) -> dict[str, str]:
    """The overrides that choose a trained run's network, by key."""
    architecture, chosen = _trained(find_model(run))
    model = _model_file(composer, architecture, chosen)
    overrides = {"model": f"model={model}"}
    written = settings_of(composer.shared([overrides["model"]]))["model"]
    for name, value in architecture.items():
        if name in _NOT_OF_THE_ARCHITECTURE or written.get(name) == value:
            continue
        if name == "pool" and (pool := _pool_file(composer, value)):
            overrides["pool"] = f"pool={pool}"
        elif name != "pool" and written.get(name) == f"${{{name}}}":
            overrides[name] = f"{name}={as_override(value)}"
        else:
            overrides[f"model.{name}"] = f"++model.{name}={as_override(value)}"
    return overrides


def _trained(checkpoint: Path) -> tuple[dict[str, Any], str | None]:
    """A checkpoint's architecture, and the `model=` that its folder records."""
    has_folder = checkpoint.with_name("config.yaml").exists()
    chosen = RunFolder(checkpoint.parent).job.choices.get("model") if has_folder else None
    return _architecture(checkpoint, checkpoint.stat().st_mtime_ns), chosen


@cache
def _architecture(checkpoint: Path, modified: int) -> dict[str, Any]:
    from fld.inference.checkpoint import TrainedModel

    return TrainedModel.load(checkpoint).architecture


def _model_file(composer: Composer, architecture: Mapping[str, Any], chosen: str | None) -> str:
    options, same_class = composer.options("model"), []
    for option in [chosen] if chosen in options else options:
        model = composer.shared([f"model={option}"]).model
        if model._target_ == architecture["_target_"]:
            if model.get("name") == architecture.get("name"):
                return option
            same_class.append(option)
    if not same_class:
        raise InputError(f"no model file names {architecture['_target_']}: add the --config-dir that holds it")
    return "timm" if "timm" in same_class else same_class[0]


def _pool_file(composer: Composer, pool: Mapping[str, Any]) -> str | None:
    for option in composer.options("pool"):
        found = composer.loader.repository.load_config(f"pool/{option}.yaml")
        if found and found.config == pool:
            return option
    return None


def _literal(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _literal(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_literal, value))
    return escaped(value) if isinstance(value, str) else value
