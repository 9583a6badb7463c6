"""Fingerprint liveness detection."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fld.inference.detector import Detector

__version__ = "0.1.0"

# The libraries read these once, on import.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # huge pages: half of a CPU training step is otherwise page faults
os.environ.setdefault("NO_ALBUMENTATIONS_UPDATE", "1")
os.environ.setdefault("WANDB_ERROR_REPORTING", "false")


def load(model: str | os.PathLike[str], guard: bool = True) -> Detector:
    """Open a run folder, a checkpoint or an ONNX file for scoring."""
    from fld.inference.detector import load_detector

    return load_detector(model, guard)
