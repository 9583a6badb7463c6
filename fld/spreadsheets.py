"""Reading tables as people save them: any common separator, letter case, padding, titles and empty rows."""

import csv
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from fld.errors import InputError, listing
from fld.files import unguard_column

MAX_BYTES = 2**30
MAX_LINES_ABOVE_HEADER = 50


def read_table(file: Path, required: Sequence[str], aliases: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Every cell as text, under snake_case column names, indexed by line number."""
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"{file} is larger than the limit of 1 GB for a table")
    try:
        with (
            file.open(encoding="utf-8-sig") as lines,
            warnings.catch_warnings(action="error", category=pd.errors.ParserWarning),
        ):
            header_line, separator, header, names = _find_header(lines, required, aliases or {})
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
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text: save it as 'CSV UTF-8'") from None
    except (ValueError, csv.Error, pd.errors.ParserWarning) as error:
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
    table.attrs["header"] = header
    return table


def refuse_rows(file: Path, cells: pd.Series, is_bad: pd.Series, problem: str) -> None:
    if is_bad.any():
        line = is_bad.idxmax()
        others = f" (and {is_bad.sum() - 1} more rows)" if is_bad.sum() > 1 else ""
        raise InputError(f"{file}, line {line}: {cells[line][:200]!r} {problem}{others}")


def _cleaned(column: pd.Series) -> pd.Series:
    cells = list(map(str.strip, column.tolist()))
    stripped = pd.Series(cells, index=column.index, dtype=str)
    return unguard_column(stripped) if "'" in "".join(cells) else stripped


def _find_header(
    lines: Iterable[str], required: Sequence[str], aliases: Mapping[str, str]
) -> tuple[int, str, list[str], list[str]]:
    """The header's line number and separator, and its names before and after `aliases`."""
    widest: list[str] = []
    for number, line in enumerate(islice(lines, MAX_LINES_ABOVE_HEADER), start=1):
        for separator in ",\t;|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            header = [re.sub(r"[\W_]+", "_", cell).strip("_").lower() for cell in cells]
            names = [aliases.get(name, name) if aliases.get(name) not in header else name for name in header]
            if set(required) <= set(names):
                if repeated := {name for name in names if name and names.count(name) > 1}:
                    raise InputError(f"the header names {listing(sorted(repeated))} twice")
                return number, separator, header, names
            widest = max(widest, cells, key=len)
    raise InputError(f"no header with the columns {listing(required)}; found {listing(c[:40] for c in widest)}")
