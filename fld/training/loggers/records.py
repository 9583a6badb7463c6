"""All that a logger is told about a job. Only the two paths are private, and they never leave this machine."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Description:
    """A job before it runs."""

    folder: Path
    id: str
    command: str
    name: str
    group: str
    tags: list[str]
    settings: dict[str, Any]
    swept: list[str]


@dataclass
class Curve:
    """A line through `points`, whose coordinates are named `x` and `y`."""

    title: str
    x: str
    y: str
    points: list[list[float]]


@dataclass
class Summary:
    """A finished job. The curves, bars and decisions are of its test images, or of validation if it has none."""

    figures: dict[str, float]
    curves: dict[str, Curve] = field(default_factory=dict)
    apcer_per_material: dict[str, float] = field(default_factory=dict)
    is_live: list[bool] = field(default_factory=list)
    is_accepted: list[bool] = field(default_factory=list)
    model: Path | None = None

    @property
    def final_figures(self) -> dict[str, float]:
        """For loggers that keep them among the per-epoch ones."""
        return {f"final/{name}": value for name, value in self.figures.items()}
