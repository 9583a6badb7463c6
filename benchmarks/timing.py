"""Whole commands, timed from outside."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Timed(NamedTuple):
    seconds: float
    peak_mb: float
    output: str


def timed(*arguments: object, may_fail: bool = False, cwd: Path | None = None, **environment: object) -> Timed:
    """Run `python ARGUMENTS`."""
    env = os.environ | {"WANDB_MODE": "offline"} | {name: str(value) for name, value in environment.items()}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=env, cwd=cwd)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status and not may_fail:
            sys.exit(f"{arguments} failed:\n{errors.read()[-2000:]}")
        return Timed(seconds, usage.ru_maxrss / 1024, output.read())


def fld(command: str, *arguments: object, cache: Path, may_fail: bool = False, source: Path | None = None) -> Timed:
    """`source` is another checkout of fld to run."""
    return timed("-m", f"fld.{command}", *arguments, may_fail=may_fail, cwd=source, FLD_CACHE=cache)
