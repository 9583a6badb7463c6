"""Stopping where the data could be read in several ways, with the overrides that settle it."""

import re
from collections.abc import Mapping, Sequence

from fld.console import command_text
from fld.errors import InputError
from fld.quoting import as_override

_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r"""["`!]|\$(?!')|\\[\\$]""")


class Question(InputError):
    """`answers` pairs each reading that may follow `lead_in` with its override, ready to paste into a shell."""

    def __init__(self, problem: str, lead_in: str, answers: Mapping[str, str]) -> None:
        choices = "".join(f"\n  {reading}: {typed}" for reading, typed in answers.items())
        super().__init__(f"{problem}. {lead_in}{choices}")
        self.problem, self.answers = problem, dict(answers)


def override(key: str, value: str | int | Sequence[str]) -> str:
    """KEY=VALUE, quoted for Hydra's grammar and then for the shell."""
    typed = f"{key}={as_override(value)}"
    if "'" in typed and not _SPECIAL_IN_DOUBLE_QUOTES.search(typed):
        return f'"{typed}"'  # easier to read than nested single quotes
    return command_text([typed])
