"""The one writer of a command's results. It decides whether a path may be replaced."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from fld.errors import InputError
from fld.files import atomic, csv_text, digest, write_text

if TYPE_CHECKING:
    import pandas as pd

_RUN_FILES = {"config.yaml", "samples.csv", "images.csv", "scores.csv", "metrics.json", "history.csv", "model.ckpt"}
_RUN_FILES |= {"last.ckpt", "previous.ckpt", "error.txt", "pruned.txt"}
_LEDGER = ".fld-written.json"


class Output:
    """A file that a command will write. Make it before the work, so that a refusal costs nothing.

    An input or a run's own file is never replaced. Any other file is replaced only if the user named it, or if it is
    still as fld wrote it.
    """

    def __init__(self, path: Path, *, is_named: bool = False, inputs: Iterable[str | Path] = ()) -> None:
        self.path, self.is_named = path, is_named
        self._is_stream = path.exists() and not path.is_file()  # a pipe or a device
        if path.is_dir():
            raise InputError(f"{path} is a folder: name a file")
        if self._is_stream:
            return
        self._target = path.resolve()
        if self._target.name.lower() in _RUN_FILES and is_run_folder(self._target.parent):
            raise InputError(f"{path} belongs to a run, and is never replaced: choose another output")
        if not path.exists():
            return
        if any(Path(each).exists() and path.samefile(each) for each in inputs):
            raise InputError(f"{path} is an input of this command, and is never replaced: choose another output")
        if not is_named and not self._is_ours():
            raise InputError(f"{path} is not as fld wrote it, and would be replaced: move it, or choose another output")

    @contextmanager
    def open(self, mode: int = 0o666) -> Iterator[Path]:
        """Yield the path to write to. A file takes its place only if the block finishes."""
        if self._is_stream:
            yield self.path
            return
        with atomic(self._target, mode) as scratch:
            yield scratch
            if not self.is_named or self._target.name in self._ledger():
                # The old content stays listed, since a kill may come before the file is replaced.
                versions = [digest(file.read_bytes()) for file in (self._target, scratch) if file.exists()]
                write_text(self._target.with_name(_LEDGER), json.dumps(self._ledger() | {self._target.name: versions}))

    def write_text(self, text: str, mode: int = 0o666) -> None:
        with self.open(mode) as path:
            path.write_text(text, encoding="utf-8", errors="surrogateescape")

    def write_csv(self, table: "pd.DataFrame") -> None:
        self.write_text(csv_text(table))

    def _is_ours(self) -> bool:
        if versions := self._ledger().get(self._target.name):
            return digest(self._target.read_bytes()) in versions
        return _is_format_1_output(self._target)

    def _ledger(self) -> dict[str, list[str]]:
        """The digests of what fld wrote into this folder."""
        with suppress(OSError, ValueError):
            return json.loads(self._target.with_name(_LEDGER).read_bytes())
        return {}


def is_run_folder(folder: Path) -> bool:
    return (folder / "config.yaml").exists() and (folder / "images.csv").exists()


def _is_format_1_output(file: Path) -> bool:
    """Format 1 kept no ledger, but wrote these names into its own folders."""
    if is_run_folder(file.parent):
        return file.name in ("explain.html", "model.onnx", "report.html", "report.md", "report.tex")
    stamp = file.with_name(".source")
    is_launch_output = file.name in ("results.csv", "report.html", "report.md", "report.tex")
    return is_launch_output and stamp.exists() and stamp.read_text().isalnum()  # later stamps start with their format
