"""One job's folder. The launch writes its settings and samples; whoever runs the job adds the rest."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import yaml

from fld.errors import InputError
from fld.files import unguard_column, write_csv, write_text
from fld.images.header import USUAL_DPI
from fld.metrics.figures import Metrics
from fld.runs.formats import check_format
from fld.runs.moves import found_by_content, moved_along
from fld.runs.record import JobRecord
from fld.runs.settings import identity
from fld.samples.loading import COLUMNS

IMAGE_COLUMNS = ["file_digest", "pixel_digest", "dpi", "compression", "fold"]
Status = Literal["finished", "pruned", "failed", "unfinished"]
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass
class RunFolder:
    """Reads and writes the files of one job."""

    path: Path

    @classmethod
    def all_in(cls, folder: Path) -> list["RunFolder"]:
        """The jobs at or below a folder, in the order in which they were planned."""
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder")
        configs = [file for pattern in ("", "*/", "*/*/") for file in folder.glob(f"{pattern}config.yaml")]
        runs = [run for file in configs if "job" in (run := cls(file.parent)).config]
        return sorted(runs, key=lambda run: run.job.planned)

    @cached_property
    def config(self) -> dict[str, Any]:
        """The resolved settings, with facts about the job under `job` and about the machine under `environment`."""
        try:
            return dict(yaml.load((self.path / "config.yaml").read_bytes(), _LOADER))
        except (yaml.YAMLError, TypeError, ValueError):
            raise InputError(f"{self.path / 'config.yaml'} is damaged") from None

    @cached_property
    def job(self) -> JobRecord:
        try:
            return JobRecord.read(self.config["job"])
        except (KeyError, TypeError):
            raise InputError(f"{self.path / 'config.yaml'} is damaged, or was written by a later fld") from None

    def write_config(self, config: Mapping[str, Any]) -> None:
        write_text(self.path / "config.yaml", yaml.dump(dict(config), Dumper=_DUMPER, sort_keys=False))
        self.config, self.job = dict(config), JobRecord.read(config["job"])

    def write_samples(self, samples: pd.DataFrame) -> None:
        write_csv(self.path / "images.csv", samples[IMAGE_COLUMNS])
        write_csv(self.path / "samples.csv", samples[COLUMNS])

    def samples(self) -> pd.DataFrame:
        """`fold` is NaN for an image that is in no fold of cross-validation."""
        images = self._read("images.csv").reindex(columns=IMAGE_COLUMNS)  # format 1 lacks some
        images = images.assign(dpi=images.dpi.fillna(USUAL_DPI), compression=images.compression.astype(str).fillna(""))
        return self._read("samples.csv").join(images)

    def located(self, root: str | os.PathLike[str] | None = None) -> pd.DataFrame:
        """`samples`, with the paths that the images have now: below `root`, or moved along with this folder."""
        samples = self.samples()
        if root is not None:
            return samples.assign(path=found_by_content(samples, Path(root)))
        return samples.assign(path=moved_along(samples.path, Path(self.config["out"]), self.path.absolute().parent))

    def scores(self) -> pd.DataFrame:
        return self._read("scores.csv")

    def history(self) -> pd.DataFrame:
        file = self.path / "history.csv"
        return pd.read_csv(file) if file.exists() else pd.DataFrame()

    @property
    def identity(self) -> str:
        """Equal for jobs with the same resolved settings and images, wherever they lie."""
        return identity(self.config, self.job)

    @cached_property
    def setting(self) -> str:
        """Equal for the seeds of one setting."""
        return identity(self.config, self.job, with_seed=False)

    @property
    def status(self) -> Status:
        if (self.path / "metrics.json").exists():
            return "finished"
        if (self.path / "pruned.txt").exists():
            return "pruned"
        return "failed" if self.error else "unfinished"

    @property
    def is_done(self) -> bool:
        return self.status in ("finished", "pruned")

    @property
    def pruning_note(self) -> str:
        return (self.path / "pruned.txt").read_text()

    @cached_property
    def metrics(self) -> Metrics:
        file = self.path / "metrics.json"
        try:
            metrics = json.loads(file.read_bytes())
        except ValueError:
            raise InputError(f"{file} is damaged") from None
        check_format(metrics.get("format"), file)
        return metrics

    @property
    def error(self) -> str:
        file = self.path / "error.txt"
        return file.read_text(encoding="utf-8", errors="replace") if file.exists() else ""

    def write_error(self, text: str) -> None:
        write_text(self.path / "error.txt", text)

    def _read(self, name: str) -> pd.DataFrame:
        try:
            table = pd.read_csv(self.path / name, dtype=str, na_filter=False, encoding_errors="surrogateescape")
            return table.apply(_typed)
        except ValueError:
            raise InputError(f"{self.path / name} is damaged") from None


def _typed(column: pd.Series) -> pd.Series:
    if column.name in ("score", "dpi", "fold"):
        return column.replace("", "nan").astype(float)
    return column == "True" if column.name in ("is_bonafide", "refused") else unguard_column(column)
