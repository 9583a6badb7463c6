"""Fingerprint liveness detection."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd

    from fld.data.datamodule import FingerprintData
    from fld.inference.detector import Detector
    from fld.training.module import LivenessModule

__version__ = "0.2.0"

# The libraries read these once, on import.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # huge pages: half of a CPU training step is otherwise page faults
os.environ.setdefault("NO_ALBUMENTATIONS_UPDATE", "1")
os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")


def load(model: str | os.PathLike[str], guard: bool = True, dpi: float | None = None) -> Detector:
    """Open a run folder, a checkpoint or an ONNX file for scoring. `dpi` is that of the images to come."""
    from fld.inference.detector import load_detector

    return load_detector(model, guard, dpi)


def build(*overrides: str) -> tuple[LivenessModule, FingerprintData]:
    """A module and its data for a Trainer of your own, from the arguments of `fld train`."""
    from fld.launch import python_api

    return python_api.build(*overrides)


def save_run(module: LivenessModule, data: FingerprintData, out: str | os.PathLike[str] | None = None) -> Path:
    """Score a module that you trained, and write it as a run of the launch `out`. Returns the run's folder."""
    from fld.launch import python_api

    return python_api.save_run(module, data, out)


def run(*overrides: str, command: str = "train") -> pd.DataFrame:
    """Run a whole launch, and return its table with each job's `folder`. A job that fails is a row that says so."""
    from fld.launch import python_api

    return python_api.run(*overrides, command=command)
