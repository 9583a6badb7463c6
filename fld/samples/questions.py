"""Stopping where the data could be read in several ways, with the overrides that settle it."""

import re
import shlex
from collections.abc import Mapping, Sequence

from hydra.core.override_parser.types import Quote, QuotedString

from fld.errors import InputError

Value = str | int | Sequence[str]
_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r"""["`!]|\$(?!')|\\[\\$]""")
_NOT_TEXT = r"null|true|false|inf|nan|\.\d.*"


class Question(InputError):
    """`answers` pairs each reading that may follow `lead_in` with its override, ready to paste into a shell."""

    def __init__(self, problem: str, lead_in: str, answers: Mapping[str, str]) -> None:
        choices = "".join(f"\n  {reading}: {typed}" for reading, typed in answers.items())
        super().__init__(f"{problem}. {lead_in}{choices}")
        self.problem, self.answers = problem, dict(answers)


def override(key: str, value: Value) -> str:
    """KEY=VALUE, quoted for Hydra's grammar and then for the shell."""
    typed = f"{key}={_for_hydra(value)}"
    if "'" in typed and not _SPECIAL_IN_DOUBLE_QUOTES.search(typed):
        return f'"{typed}"'  # easier to read than shlex's nested quotes
    return shlex.quote(typed)


def _for_hydra(value: Value) -> str:
    if isinstance(value, int):
        return str(value)
    if not isinstance(value, str):
        return f"[{','.join(map(_for_hydra, value))}]"
    is_plain = re.fullmatch(r"[A-Za-z/.][A-Za-z0-9/._-]*", value) and not re.fullmatch(_NOT_TEXT, value, re.IGNORECASE)
    return value if is_plain else QuotedString(value, Quote.single).with_quotes()
