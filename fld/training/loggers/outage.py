"""A logger's failure, which lasts for the rest of a launch."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fld.console import say

FOLDER = ".logger-outages"


@dataclass
class Outage:
    """Kept as a file in the launch's folder, so that jobs in other processes neither wait nor say it again."""

    out: Path
    logger: str

    @property
    def has_begun(self) -> bool:
        return self._file.exists()

    def begin(self, message: str) -> None:
        if self.has_begun:
            return
        with suppress(OSError):  # the disk may be what failed
            self._file.parent.mkdir(exist_ok=True)
            self._file.write_text(message, encoding="utf-8")
        say(message)

    @property
    def _file(self) -> Path:
        return self.out / FOLDER / self.logger
