"""Atomic writes, and CSV that spreadsheets show as text."""

import hashlib
import json
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

PRIVATE = 0o600
_FORMULA = re.compile(r"^(?='*[=+\-@\t\r])")
_GUARD = re.compile(r"^'(?='*[=+\-@\t\r])")


@contextmanager
def atomic(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Yield a scratch file that takes `path`'s place only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        scratch.touch(mode)
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str, mode: int = 0o666) -> None:
    with atomic(path, mode) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="surrogateescape")


def guard_cell(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell


def unguard_column(column: "pd.Series") -> "pd.Series":
    return column.map({cell: _GUARD.sub("", cell) for cell in column.unique()})


def write_csv(path: Path, table: "pd.DataFrame") -> None:
    write_text(path, csv_text(table))


def csv_text(table: "pd.DataFrame") -> str:
    text_columns = table.select_dtypes(["object", "string"])
    guarded = table.assign(**{name: table[name].map(guard_cell) for name in text_columns})
    return guarded.to_csv(index=False, lineterminator="\n")


def digest(content: Any) -> str:
    """A short hash of bytes, or of anything that JSON can hold."""
    if not isinstance(content, bytes):
        content = json.dumps(content, sort_keys=True).encode()
    return hashlib.sha256(content).hexdigest()[:32]


@cache
def source_digest(pattern: str = "**/*.py") -> str:
    """A hash of fld's own source files."""
    return digest(b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob(pattern))))
