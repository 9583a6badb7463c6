"""Lightning's loggers that write into the job's folder."""

import csv
import shutil
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger
from lightning.pytorch.utilities import rank_zero_only

from fld.training.loggers.base import JobLogger
from fld.training.loggers.outage import Outage
from fld.training.loggers.records import Description, Summary


class CsvJobLogger(JobLogger, CSVLogger):
    """Writes csv/metrics.csv."""

    def __init__(self, job: Description, outage: Outage, seconds: float) -> None:
        shutil.rmtree(job.folder / "csv", ignore_errors=True)  # a resumed job logs its earlier epochs again
        super().__init__(job.folder, name="csv", version="")

    @rank_zero_only
    def save(self) -> None:
        writer = self.experiment
        file = Path(writer.metrics_file_path)
        if writer.metrics and file.exists():
            with file.open(newline="") as lines:  # DDP's processes may have added columns
                writer.metrics_keys = next(csv.reader(lines))
        super().save()


class TensorBoardJobLogger(JobLogger, TensorBoardLogger):
    """Writes event files into tensorboard/."""

    def __init__(self, job: Description, outage: Outage, seconds: float, **options: Any) -> None:
        shutil.rmtree(job.folder / "tensorboard", ignore_errors=True)
        super().__init__(job.folder, name="tensorboard", version="", default_hp_metric=False, **options)

    def summarise(self, summary: Summary) -> None:
        self.log_hyperparams(self.hparams, summary.final_figures, step=0)  # the HParams tab needs both at once
