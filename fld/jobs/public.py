"""What loggers may know of a job: settings and figures, and never an image, a path or a name taken from the data."""

import getpass
import re
import socket
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fld.metrics.scores import Scores
from fld.runs.folder import RunFolder
from fld.runs.known_settings import setting
from fld.runs.settings import alias, as_text, flat_settings, flatten
from fld.samples.loading import sensor_spellings
from fld.samples.names import MATERIALS, UNSPECIFIED_MATERIAL, material_name, spelling_key
from fld.training.loggers.records import Curve, Description, Summary
from fld.training.loggers.wandb_options import LONGEST_NAME, LONGEST_TAG

_CURVE_POINTS = 200
_PUBLIC_MATERIALS = {*MATERIALS.values(), UNSPECIFIED_MATERIAL}
_KEYS_WITH_NAMES = ("data.sensor", "split.target", "split.material")
# For the keys of users' own classes, which no table lists.
_PRIVATE_KEY = re.compile(r"path|dir|file|folder|root|url|uri|host|user|subject|key|token|secret|password")
_PATH = re.compile(r"[/\\~@]|\.(pth?|ckpt|safetensors|bin|onnx|npy|npz|pkl|csv|tsv|txt|json|ya?ml|png|bmp|tiff?)$")


class PublicJob:
    """A job with all that is private replaced by short hashes, which tell values apart within a launch."""

    def __init__(self, run: RunFolder) -> None:
        self._run, self._salt = run, run.config["out"]
        self._sensors = run.config["data"].get("sensors") or {}

    def description(self) -> Description:
        job, settings = self._run.job, self._settings()
        label = str(settings.get("classifier") or settings.get("model") or job.command)
        swept = {key: as_text(settings.get(key)) for key in job.swept}
        name = " ".join(f"{key}={value}" for key, value in swept.items()) or label
        unseeded = " ".join(f"{key}={value}" for key, value in swept.items() if key != "seed") or label
        launch = alias("launch", self._salt)
        stem = "-".join(swept) or label
        return Description(
            folder=self._run.path,
            id=job.id,
            command=job.command,
            name=name[:LONGEST_NAME],
            group=f"{stem[: LONGEST_NAME - len(launch) - 1]}-{launch}",
            tags=[mark[:LONGEST_TAG] for mark in job.marks if not self._holds_a_private_name(mark)],
            settings={_column(key): value for key, value in settings.items()} | {"launch": launch, "setting": unseeded},
            swept=list(map(_column, swept)),
        )

    def figures(self, metrics: Mapping[str, Any]) -> dict[str, float]:
        figures = {name: metrics.get(name) for name in ("threshold", "seconds", "parameters")}
        figures["chosen_epoch"] = metrics.get("epoch")
        for split in ("val", "test"):
            rates = metrics[split] or {}
            figures |= {f"{split}_{name}": value for name, value in rates.items()}
            figures |= {f"{split}_apcer_{name}": rate for name, rate in self._per_material(rates).items()}
        return {name: value for name, value in figures.items() if isinstance(value, int | float)}

    def summary(self, metrics: Mapping[str, Any], scores: pd.DataFrame) -> Summary:
        split = "test" if metrics["test"] else "val"
        shown, model = scores[scores.split == split], self._run.path / "model.ckpt"
        return Summary(
            figures=self.figures(metrics),
            curves=_curves(shown) if shown.is_bonafide.nunique() == 2 else {},
            apcer_per_material=self._per_material(metrics[split] or {}),
            is_live=shown.is_bonafide.tolist(),
            is_accepted=(shown.score >= metrics["threshold"]).tolist(),
            model=model if model.exists() else None,
        )

    def _per_material(self, rates: Mapping[str, Any]) -> dict[str, float]:
        return {
            material if material in _PUBLIC_MATERIALS else alias(material, self._salt): rate
            for material, rate in rates.get("apcer_per_material", {}).items()
        }

    def _settings(self) -> dict[str, Any]:
        swept = self._run.job.swept
        everything = flatten(self._run.config)
        flat = {key: everything[key] for key in swept if key in everything} | flat_settings(self._run.config)
        return {
            key: self._public(key, value)
            for key, value in flat.items()
            if key in swept or not (key.startswith("data.sensors") or "_target_" in key)
        }

    def _public(self, key: str, value: Any) -> Any:
        if value is None or isinstance(value, bool):
            return value
        if key in _KEYS_WITH_NAMES:
            names = value if isinstance(value, list) else [value]
            return as_text([name if self._is_listed(str(name)) else alias(name, self._salt) for name in names])
        if isinstance(value, list):
            return [self._public(key, item) for item in value]
        if isinstance(value, Mapping):
            return {name: self._public(f"{key}.{name}", item) for name, item in value.items()}
        if not isinstance(value, str) or key in self._run.job.choices:
            return value
        is_hidden = (
            setting(key).is_private
            or setting(key).is_path
            or key.startswith(("data.", "callbacks."))
            or _PRIVATE_KEY.search(key.rpartition(".")[2])
            or _PATH.search(value)
            or self._holds_a_private_name(value)
        )
        return alias(value, self._salt) if is_hidden else value

    def _is_listed(self, name: str) -> bool:
        """Names that fld's configs do not list come from the user's folders, and so may be people's."""
        listed = {*sensor_spellings(self._sensors), "all", "others"}
        return spelling_key(name) in listed or material_name(name) in _PUBLIC_MATERIALS

    def _holds_a_private_name(self, text: str) -> bool:
        return not self._private_names.isdisjoint([text.casefold(), *re.findall(r"[^\W\d_]\w+", text.casefold())])

    @cached_property
    def _private_names(self) -> set[str]:
        names = {socket.gethostname()}
        with suppress(FileNotFoundError):  # a job that cannot start has none
            samples = self._run.samples()
            names |= {*samples.subject, *samples.sensor, *samples.attack_type}
        with suppress(KeyError, OSError):  # a container's user may have no name
            names.add(getpass.getuser())
        return {name.casefold() for name in names if name and not self._is_listed(name)}


def _column(key: str) -> str:
    """W&B reads a dot as nesting."""
    return key.replace(".", "_")


def _curves(table: pd.DataFrame) -> dict[str, Curve]:
    scores = Scores.of(table)
    kept = np.unique(np.linspace(0, len(scores.thresholds) - 1, _CURVE_POINTS).astype(int))
    bpcer, apcer = scores.bpcer[kept], scores.apcer_pooled[kept]
    return {
        "roc": Curve("ROC", "bpcer", "spoofs_detected", np.column_stack([bpcer, 1 - apcer]).tolist()),
        "det": Curve("DET", "apcer", "bpcer", np.column_stack([apcer, bpcer]).tolist()),
    }
