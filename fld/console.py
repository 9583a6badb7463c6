"""Messages and progress bars, on standard error so that results can be piped."""

import os
import re
import shlex
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

from tqdm import tqdm


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


@cache
def say_once(message: str) -> None:
    """For what every job of a sweep would otherwise repeat."""
    say(message)


def command_text(words: Iterable[str]) -> str:
    """A command as this system's shell reads it."""
    if os.name == "nt":  # cmd knows only double quotes
        return " ".join(word if re.fullmatch(r"[\w=:./\\+-]+", word) else f'"{word}"' for word in words)
    return shlex.join(words)


def progress(items: Iterable[Any] | None, title: str, total: int | None = None, **options: Any) -> tqdm:
    """A bar that appears only for a real wait, and redraws seldom in a log file."""
    defaults = {"delay": 1, "leave": False, "mininterval": 0.2 if sys.stderr.isatty() else 10}
    return tqdm(items, title, total, **defaults | options)
