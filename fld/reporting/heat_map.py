"""A table of one figure over two kinds of label."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from fld.metrics.monitor import HIGHER_IS_BETTER
from fld.reporting.wording import number

Place = tuple[str, str]


@dataclass
class Square:
    """One place in a grid. Without a value, its note says why."""

    value: float
    note: str = ""
    standing: str = ""


@dataclass
class Grid:
    """A table of one figure, shaded from good to bad unless that would invite choosing on test images."""

    title: str
    caption: str
    squares: dict[Place, Square]
    rate: str = "ace"
    is_shaded: bool = True

    @property
    def rows(self) -> list[str]:
        return _in_order(row for row, _ in self.squares)

    @property
    def columns(self) -> list[str]:
        return _in_order(column for _, column in self.squares)

    @property
    def filled(self) -> list[Square]:
        return [square for square in self.squares.values() if not math.isnan(square.value)]

    def text(self, square: Square) -> str:
        return number(square.value, self.rate)

    def heat(self, square: Square) -> float:
        return self._error(square) / max(0.1, *map(self._error, self.filled))

    def _error(self, square: Square) -> float:
        return 1 - square.value if self.rate in HIGHER_IS_BETTER else square.value


def _in_order(labels: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(labels))
