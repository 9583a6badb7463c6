"""What a checkpoint and an ONNX file both say: about the model, and about one image."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

# `score` is NaN unless `reason`, a position in `reasons`, is 0. `unguarded_score` is NaN only without a finger.
OUTPUTS = ["score", "reason", "unguarded_score"]
FAMILIAR, NO_FINGER = 0, 1  # the guard's reasons follow
GATE_REASONS = ["", "no finger in the image"]


def block_side(dpi: float) -> int:
    """How many pixels of a side are averaged to reach 500 dpi."""
    return max(1, round(dpi / 500))


class Reading(NamedTuple):
    """What a model makes of one image's pixels."""

    score: float  # the network's, whatever the guard says; NaN if there is no finger
    problem: str  # why the finger gate or the guard refuses the image; empty if neither does


@dataclass
class ModelFacts:
    """What scoring needs to know about a model besides its weights. An ONNX file holds it as metadata."""

    threshold: float
    dpi: float
    marks: list[str] = field(default_factory=list)
    materials: list[str] = field(default_factory=list)
    has_guard: bool = False
    compressions: list[str] = field(default_factory=list)  # the lossy formats that the guard lets through
    reasons: list[str] = field(default_factory=GATE_REASONS.copy)

    def knows(self, compression: str) -> bool:
        return not self.has_guard or compression in ("", *self.compressions)

    def as_metadata(self) -> dict[str, str]:
        return {name: json.dumps(value) for name, value in vars(self).items()} | {"dpi": f"{self.dpi:g}"}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> "ModelFacts":
        found = {name: json.loads(text) for name, text in metadata.items() if name in cls.__dataclass_fields__}
        if "marks" not in found and metadata.get("trained_on") == "synthetic prints":  # format 1
            found["marks"] = ["synthetic"]
        return cls(**found)
