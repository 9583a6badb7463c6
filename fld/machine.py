"""A job's part of a machine that it shares with others."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Share:
    """This job is number `slot` of the `slots` that divide a machine."""

    slot: int = 0
    slots: int = 1


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
