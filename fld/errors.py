"""How commands tell the user that something is wrong."""

import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A fault in what the user supplied. Its message stands alone, without a traceback."""


def listing(items: Iterable[object], most: int = 10) -> str:
    names = [str(item) for item in items]
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more or "none"


def missing_extra(purpose: str, extra: str) -> str:
    commands = f"pip install '.[{extra}]' in fld's source folder, or pip install 'fld[{extra}] @ URL' for a git URL"
    return f"{purpose} needs the '{extra}' extra: run {commands}"


def first_cause(error: BaseException) -> BaseException:
    """Hydra wraps whatever a `_target_` raises; the user needs the original."""
    while type(error).__name__ == "InstantiationException" and error.__cause__:
        error = error.__cause__
    return error


def describe(error: BaseException) -> str:
    error = first_cause(error)
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


@contextmanager
def short_errors() -> Iterator[None]:
    """End a command on bad input with a message and a non-zero exit."""
    try:
        with warnings.catch_warnings():
            # Whatever matters in Pillow's warnings also makes the image unreadable.
            warnings.filterwarnings("ignore", module=r"PIL\.")
            yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        cause = first_cause(error)
        if not isinstance(cause, InputError | OSError):
            raise
        sys.exit(f"error: {cause}")
