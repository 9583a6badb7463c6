"""What a launch knows about a job, kept under `job` in its config.yaml."""

import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass
class JobRecord:
    """The facts about a job that are not settings."""

    command: str
    choices: dict[str, str]  # of each config group
    typed: list[str]  # the keys that the user set
    swept: list[str]
    repeat: str = ""  # a command line that runs this job alone; format 1 has none
    planned: float = field(default_factory=time.time)
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    images: str = ""  # a digest of their pixels, labels and split
    sensor: str = ""
    marks: list[str] = field(default_factory=list)
    wiring: dict[str, str] = field(default_factory=dict)  # the interpolation behind each key that repeats another
    start: str | None = None  # a digest of the model that the job starts from
    trial: int | None = None  # its number in a search
    hash: str = ""

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> "JobRecord":
        return cls(**{key: value for key, value in stored.items() if key != "architecture"})  # format 1 has that too

    @property
    def label(self) -> str:
        return self.choices.get("classifier") or self.choices.get("model") or self.command
