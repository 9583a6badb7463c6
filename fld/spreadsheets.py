"""Reading tables as people save them: any common separator, letter case, padding, titles and empty rows."""

import csv
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

import pandas as pd

from fld.errors import InputError, listing
from fld.files import unguard_column

MAX_BYTES = 2**30
MAX_LINES_ABOVE_HEADER = 50


Required = Mapping[str, Callable[[str], bool]]


def column_name(title: str) -> str:
    return re.sub(r"[\W_]+", "_", title).strip("_").lower()


def read_table(file: Path, required: Required) -> pd.DataFrame:
    """Every cell as text, under snake_case column names, indexed by line number.

    The header is the first line in which each of the `required` tests accepts a name.
    """
    try:
        with _opened(file) as lines, warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            header_line, separator, names = _find_header(file, lines, required)
            table = pd.read_csv(
                lines,
                sep=separator,
                names=range(len(names) + 1),
                index_col=False,
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except (pd.errors.ParserError, csv.Error, pd.errors.ParserWarning) as error:
        raise InputError(f"{file}: {str(error).strip()}") from None
    table.index += header_line + 1
    overflow = table.pop(len(names))
    overflow = overflow[overflow.to_numpy() != ""]
    refuse_rows(
        file, overflow, overflow.str.strip() != "", f"lies beyond the last column: quote cells with '{separator}'"
    )
    table = table.set_axis(names, axis=1).loc[:, [name != "" for name in names]].apply(_cleaned)
    table = table[(table != "").any(axis=1)]
    if table.empty:
        raise InputError(f"{file} has a header but no rows")
    return table


def read_lines(file: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not empty, with their numbers."""
    with _opened(file) as lines:
        yield from ((number, line.strip()) for number, line in enumerate(lines, start=1) if line.strip())


def refuse_rows(file: Path, cells: pd.Series, is_bad: pd.Series, problem: str) -> None:
    if is_bad.any():
        line = is_bad.idxmax()
        others = f" (and {is_bad.sum() - 1} more rows)" if is_bad.sum() > 1 else ""
        raise InputError(f"{file}, line {line}: {cells[line][:200]!r} {problem}{others}")


@contextmanager
def _opened(file: Path) -> Iterator[TextIO]:
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"{file} is larger than the limit of 1 GB for a table")
    try:
        with file.open(encoding="utf-8-sig") as lines:
            yield lines
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text: save it as 'CSV UTF-8'") from None


def _cleaned(column: pd.Series) -> pd.Series:
    cells = list(map(str.strip, column.tolist()))
    stripped = pd.Series(cells, index=column.index, dtype=str)
    return unguard_column(stripped) if "'" in "".join(cells) else stripped


def _find_header(file: Path, lines: Iterable[str], required: Required) -> tuple[int, str, list[str]]:
    """The header's line number, separator and names."""
    widest: list[str] = []
    for number, line in enumerate(islice(lines, MAX_LINES_ABOVE_HEADER), start=1):
        for separator in ",\t;|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [column_name(cell) for cell in cells]
            if all(any(map(accepts, names)) for accepts in required.values()):
                if repeated := {name for name in names if name and names.count(name) > 1}:
                    raise InputError(f"{file}: the header names {listing(sorted(repeated))} twice")
                return number, separator, names
            widest = max(widest, cells, key=len)
    raise InputError(f"{file}: no header with the columns {listing(required)}; found {listing(c[:40] for c in widest)}")
