"""A short training that is interrupted, resumed and exported through the real commands, in a scratch folder."""

import getpass
import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import fld
from fld.jobs.machine_checks import Check
from fld.runs.folder import RunFolder

_NETWORK = "resnet18"
_IMAGE_SIZE = 128
_TRAINING = [
    *("debug=smoke", "model=resnet34_dual", f"model.name={_NETWORK}", f"image_size={_IMAGE_SIZE}"),
    *("epochs=3", "batch_size=16", "limit_images=32", "trainer.limit_train_batches=4", "out=run"),
    "+callbacks.rehearsal._target_=fld.jobs.rehearsal_callback.Rehearsal",
    "+callbacks.rehearsal.speed_file=speed.txt",
]
_INTERRUPTED = 130
_MOST_SECONDS = 180  # for each command


class _Failure(Exception):
    pass


def rehearse() -> Iterator[Check]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder, step = Path(name), "training"
        try:
            _run(folder, "train", *_TRAINING, status=_INTERRUPTED)
            (run,) = RunFolder.all_in(folder / "run")
            used = run.config["environment"]
            yield Check("ok", step, f"on {used['device']}, precision {used['precision']}, {used['workers']} workers")

            step = "resuming"
            _run(folder, "train", *_TRAINING)
            yield Check("ok", step, f"stopped after epoch 1, and went on to epoch {len(run.history())}")
            speed, size = (folder / "speed.txt").read_text(), f"{_IMAGE_SIZE}x{_IMAGE_SIZE}"
            yield Check("ok", "speed", f"{speed} training images a second ({_NETWORK} with attention, {size})")

            step = "export"
            _run(folder, "export", "run")
            yield Check("ok", step, "ONNX Runtime gives PyTorch's scores")
        except _Failure as failure:
            yield Check("FAILED", step, anonymous(str(failure)))


def _run(folder: Path, command: str, *arguments: str, status: int = 0) -> None:
    search_path = os.pathsep.join([str(Path(fld.__file__).parents[1]), *sys.path])
    try:
        done = subprocess.run(
            [sys.executable, "-m", f"fld.{command}", *arguments],
            cwd=folder,
            env=os.environ | {"FLD_CACHE": str(folder / "cache"), "PYTHONPATH": search_path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_MOST_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise _Failure(f"fld {command} did not end within {_MOST_SECONDS} s") from None
    if done.returncode != status:
        errors = [run.error for run in RunFolder.all_in(folder) if run.error] or [done.stderr]
        lines = errors[0].strip().splitlines() or [""]
        raise _Failure(f"fld {command} ended with status {done.returncode}: {lines[-1]}")


def anonymous(text: str) -> str:
    """Without paths, and without the user's or the machine's name."""
    text = text.replace(str(Path.home()), "~")  # first, since it may hold spaces
    text = re.sub(r"""(['"])[^'"]*[/\\][^'"]*\1|\S*[/\\]\S*""", "<path>", text)
    names = [platform.node(), platform.node().partition(".")[0]]
    with suppress(OSError, KeyError):  # a container's user may have no name
        names.append(getpass.getuser())
    for name in filter(None, names):
        text = re.sub(rf"\b{re.escape(name)}\b", "<name>", text, flags=re.IGNORECASE)
    return text
