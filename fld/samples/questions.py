"""Stopping where the data could be read in several ways, with the overrides that settle it."""

import re
import shlex
from collections.abc import Mapping, Sequence

from hydra.core.override_parser.types import Quote, QuotedString

from fld.errors import InputError

Value = str | int | Sequence[str]
_NOT_TEXT = r"null|true|false|inf|nan|\.\d.*"


class Question(InputError):
    """`answers` pairs each reading with the overrides that choose it, ready to paste into a shell."""

    def __init__(self, problem: str, answers: Mapping[str, str]) -> None:
        super().__init__(problem + "".join(f"\n  {reading}: {typed}" for reading, typed in answers.items()))
        self.answers = dict(answers)


def override(key: str, value: Value) -> str:
    """KEY=VALUE, quoted for Hydra's grammar and then for the shell."""
    typed = f"{key}={_for_hydra(value)}"
    if "'" in typed and not re.search(r"""["$`!]|\\\\|\\$""", typed):
        return f'"{typed}"'  # easier to read than shlex's nested quotes
    return shlex.quote(typed)


def _for_hydra(value: Value) -> str:
    if isinstance(value, int):
        return str(value)
    if not isinstance(value, str):
        return f"[{','.join(map(_for_hydra, value))}]"
    is_plain = re.fullmatch(r"[A-Za-z/.][A-Za-z0-9/._-]*", value) and not re.fullmatch(_NOT_TEXT, value, re.IGNORECASE)
    return value if is_plain else QuotedString(value, Quote.single).with_quotes()
