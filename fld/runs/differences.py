"""What tells jobs apart: the leading columns of every table."""

from collections.abc import Sequence

import pandas as pd

from fld.runs.folder import RunFolder
from fld.runs.settings import as_text, deciding_settings, flat_settings

_ALWAYS = ("model", "classifier", "cv")  # shown whenever they differ


def differences(runs: Sequence[RunFolder]) -> pd.DataFrame:
    """As text, with a row per run: what was swept, what else was typed and differs, and what differs untyped."""
    table = pd.DataFrame([_values(run) for run in runs]).fillna("")
    typed = dict.fromkeys(key for run in runs for key in run.job.typed if key in table)
    swept = {key for run in runs for key in run.job.swept}
    keys = [key for key in ["command", *typed] if key in swept or table[key].nunique() > 1]
    keys += [key for key in _ALWAYS if key not in keys and key in table and table[key].nunique() > 1]

    finished = [run for run in runs if run.status == "finished"]
    if len(finished) > 1:
        keys += _untyped(table[[run.status == "finished" for run in runs]], finished, keys)
    return table[keys]


def _values(run: RunFolder) -> dict[str, str]:
    facts = {"command": run.job.command, "trained_from": (run.job.start or "")[:8], "image_set": run.job.images}
    if run.status == "finished":
        facts["format"] = str(run.metrics["format"])
    return facts | {key: as_text(value) for key, value in flat_settings(run.config).items()}


def _untyped(table: pd.DataFrame, runs: Sequence[RunFolder], shown: list[str]) -> list[str]:
    """Differences that do not follow from the keys that are `shown`, such as an edited YAML file."""
    choices = list(dict.fromkeys(key for run in runs for key in run.job.choices))
    deciding = dict.fromkeys(key for run in runs for key in deciding_settings(run.config))
    found: list[str] = []

    def varies_among(key: str, same: list[str]) -> bool:
        return key in table and table[key].nunique() > 1 and table.groupby(["command", *same])[key].nunique().max() > 1

    def is_a_copy(key: str) -> bool:
        """As `model.dropout` is of `dropout`."""
        is_set = table[key] != ""
        return any(table[key][is_set].equals(table[other][is_set]) for other in [*shown, *found])

    # A choice such as `model` brings its own recipe, so only jobs with the same choices are compared.
    for key in ["format", *choices, *deciding, "test"]:
        family = [other for other in [*shown, *found] if other in ("format", *choices)]
        if key not in shown + found and varies_among(key, family) and not is_a_copy(key):
            found.append(key)
    # These are digests, which say least, so they show only where nothing else tells two jobs apart.
    for key in ("trained_from", "image_set"):
        if varies_among(key, [other for other in [*shown, *found] if other != "command"]):
            found.append(key)
    return found
