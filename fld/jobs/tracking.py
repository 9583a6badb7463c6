"""One W&B run per job. It gets settings and figures, and never an image, a path or a name taken from the data."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from fld.metrics.scores import Scores
from fld.runs.folder import RunFolder
from fld.runs.settings import PATH_KEYS, alias, as_text, flat_settings, flatten
from fld.samples.loading import sensor_spellings
from fld.samples.names import MATERIALS, UNSPECIFIED_MATERIAL, material_name, spelling_key

_CURVE_POINTS = 200
_PUBLIC_MATERIALS = {*MATERIALS.values(), UNSPECIFIED_MATERIAL}
_KEYS_WITH_NAMES = ("data.sensor", "split.target", "split.material")
_NOTHING_CAPTURED: dict[str, Any] = {
    "console": "off",
    "disable_code": True,
    "disable_git": True,
    "disable_job_creation": True,
    "host": "",
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_disable_machine_info": True,
    "x_save_requirements": False,
}


class Tracker:
    """The run folder is the only record."""

    def __init__(self, loggers: list[Any]) -> None:
        self.loggers = loggers

    def report(self, metrics: Mapping[str, Any], scores: pd.DataFrame) -> None:
        pass


class WandbTracker(Tracker):
    def __init__(self, run: Any, salt: str, loggers: list[Any]) -> None:
        from lightning.pytorch.loggers import WandbLogger

        super().__init__([*loggers, WandbLogger(experiment=run)])
        self.run, self.salt = run, salt

    def report(self, metrics: Mapping[str, Any], scores: pd.DataFrame) -> None:
        summary = {name: metrics[name] for name in ("threshold", "seconds", "parameters") if name in metrics}
        for split in ("val", "test"):
            for name, value in (metrics[split] or {}).items():
                if isinstance(value, int | float):
                    summary[f"{split}_{name}"] = value
            for material, rate in (metrics[split] or {}).get("apcer_per_material", {}).items():
                summary[
                    f"{split}_apcer_{material if material in _PUBLIC_MATERIALS else alias(material, self.salt)}"
                ] = rate
        shown = scores[scores.split == ("test" if metrics["test"] else "val")]
        self.run.log(summary | (_charts(shown, metrics["threshold"]) if shown.is_bonafide.nunique() == 2 else {}))
        self.run.summary.update(summary | {"chosen_epoch": metrics.get("epoch")})


@contextmanager
def track(folder: RunFolder) -> Iterator[Tracker]:
    config, job = folder.config, folder.config["job"]
    from lightning.pytorch.loggers import CSVLogger

    loggers = [CSVLogger(folder.path, "csv", "")] if "csv" in config["logger"] else []
    if "wandb" not in config["logger"]:
        yield Tracker(loggers)
        return
    import wandb

    salt = config["out"]
    columns = _public_settings(config, salt)
    label = columns.get("classifier") or columns.get("model") or job["command"]
    shutil.rmtree(folder.path / "wandb", ignore_errors=True)  # a resumed job logs its whole history again
    is_online = _mode() == "online"
    run = wandb.init(
        **config["wandb"],
        id=os.environ.get("WANDB_RUN_ID") or job["id"],
        resume="allow" if is_online else None,
        name=" ".join(f"{key}={columns[key]}" for key in job["swept"]) or label,
        group=f"{'-'.join(job['swept']) or label}-{alias('launch', salt)}",
        job_type=job["command"],
        tags=job["marks"],
        config={key.replace(".", "_"): value for key, value in columns.items()},
        dir=folder.path,
        mode=_mode(),
        settings=wandb.Settings(**_NOTHING_CAPTURED, quiet=True, silent=not is_online),
    )
    exit_code = 1
    try:
        yield WandbTracker(run, salt, loggers)
        exit_code = 0
    finally:
        run.finish(exit_code)
        # An offline run gets copied elsewhere to be synced, and W&B's own logs quote local paths.
        for logs in folder.path.glob("wandb/offline-run-*/logs"):
            shutil.rmtree(logs, ignore_errors=True)
        for link in folder.path.glob("wandb/debug*.log") if not is_online else ():
            link.unlink()


@cache
def _mode() -> Any:
    import wandb

    mode = wandb.setup(wandb.Settings(silent=True)).settings.mode
    return "offline" if mode == "online" and not wandb.login(prompt=False) else mode


def _public_settings(config: Mapping[str, Any], salt: str) -> dict[str, Any]:
    """Names that the configs do not list come from the user's folders, and so may be people's."""
    listed = {*sensor_spellings(config["data"].get("sensors") or {}), "all", "others"}

    def public(key: str, value: Any) -> Any:
        if isinstance(value, list) and key in _KEYS_WITH_NAMES:
            return as_text([public(key, name) for name in value])
        if key in _KEYS_WITH_NAMES and (
            spelling_key(str(value)) in listed or material_name(str(value)) in _PUBLIC_MATERIALS
        ):
            return value
        is_private = key in (*PATH_KEYS, *_KEYS_WITH_NAMES) or (
            isinstance(value, str) and (key.startswith("data.") or "/" in value)
        )
        return alias(value, salt) if is_private and value is not None else value

    flat = flat_settings(config)
    hidden = set(flatten({"data": {"sensors": config["data"].get("sensors") or {}}})) - set(config["job"]["swept"])
    return {key: public(key, value) for key, value in flat.items() if key not in hidden and "_target_" not in key}


def _charts(table: pd.DataFrame, threshold: float) -> dict[str, Any]:
    import wandb

    scores = Scores.of(table)
    points = np.unique(np.linspace(0, len(scores.thresholds) - 1, _CURVE_POINTS).astype(int))
    bpcer, apcer = scores.bpcer[points], scores.apcer_pooled[points]

    def line(title: str, **columns: np.ndarray) -> Any:
        x, y = columns
        return wandb.plot.line(wandb.Table([x, y], np.transpose([columns[x], columns[y]]).tolist()), x, y, title=title)

    return {
        "roc": line("ROC", bpcer=bpcer, spoofs_detected=1 - apcer),
        "det": line("DET", apcer=apcer, bpcer=bpcer),
        "confusion": wandb.plot.confusion_matrix(
            y_true=table.is_bonafide.astype(int).tolist(),
            preds=(table.score >= threshold).astype(int).tolist(),
            class_names=["spoof", "live"],
        ),
    }
