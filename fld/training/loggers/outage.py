"""What has gone wrong with a logger in this launch."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from fld.console import say

_FOLDER = ".logger-outages"


@dataclass
class Outage:
    """Kept as files in the launch's folder, so that jobs in other processes neither wait nor say it again."""

    out: Path
    logger: str
    is_muted: ClassVar[bool] = False  # in a process that is being ended, a failure says nothing about the logger

    @property
    def has_begun(self) -> bool:
        return self._file("outage").exists()

    def begin(self, message: str) -> None:
        """No later job of the launch will wait for this logger."""
        self._say_once("outage", message)

    def note(self, message: str) -> None:
        """Later jobs may try again."""
        if not self.has_begun:
            self._say_once("note", message)

    def _say_once(self, kind: str, message: str) -> None:
        if (file := self._file(kind)).exists() or self.is_muted:
            return
        with suppress(OSError):  # the disk may be what failed
            file.parent.mkdir(exist_ok=True)
            file.write_text(message, encoding="utf-8")
        say(message)

    def _file(self, kind: str) -> Path:
        return self.out / _FOLDER / f"{self.logger}.{kind}"


def forget_outages(out: Path) -> None:
    shutil.rmtree(out / _FOLDER, ignore_errors=True)


def outage_messages(out: Path) -> list[str]:
    return [file.read_text(encoding="utf-8") for file in sorted(out.glob(f"{_FOLDER}/*"))]
