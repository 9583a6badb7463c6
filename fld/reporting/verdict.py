"""Which setting won, and is the difference real?"""

import pandas as pd

from fld.errors import listing
from fld.metrics.comparison import SIGNIFICANCE
from fld.reporting.launches import Launches, Row
from fld.reporting.tables import percent, span


def verdicts(launches: Launches) -> list[tuple[str, str]]:
    """A headline and its detail, for each set of images on which settings compete."""
    contests = [group for group in launches.groups if len(group) > 1]
    if contests:
        return [_contest(group) for group in contests]
    if len(launches.settings) == 1:
        return [(launches.settings[0]["label"], _figures(launches.settings[0]))]
    if launches.settings:
        return [
            (
                "No winner is named",
                "Each setting was scored on other images, so they are not ranked against each other.",
            )
        ]
    return [("No job has finished", "")]


def against_winner(setting: Row) -> str:
    if "p_value" not in setting:
        return ""
    return f"{'real' if setting['p_value'] < SIGNIFICANCE else 'within noise'} (p = {setting['p_value']:.2g})"


def _contest(group: list[Row]) -> tuple[str, str]:
    winner, *rivals = group
    if pd.isna(winner["rank"]):
        return (
            "No winner is named",
            f"These {len(group)} settings have no validation images, and test figures never rank.",
        )
    ace = "val_ace" if pd.isna(winner["test_ace"]) else "test_ace"
    differing = [rival for rival in rivals if rival["p_value"] < SIGNIFICANCE]
    better = [rival["label"] for rival in differing if rival[ace] < winner[ace]]
    worse, tied = len(differing) - len(better), len(rivals) - len(differing)
    if better:
        outcome = f"but on the test images {listing(better, most=2)} did better, beyond noise"
    elif not worse:
        outcome = "but every difference is within noise"
    elif not tied:
        outcome = "and its lead is real"
    else:
        outcome = f"with a real lead over {worse} of the other {len(rivals)}; the rest are within noise"
    return f"{winner['label']} wins on validation, {outcome}", _figures(winner)


def _figures(setting: Row) -> str:
    parts = [] if pd.isna(setting["val_ace"]) else [f"Validation ACE {percent(setting['val_ace'])}%."]
    if not pd.isna(setting["test_ace"]):
        bounds = span(setting["test_ace_low"], setting["test_ace_high"])
        parts.append(f"Test ACE {percent(setting['test_ace'])}% (95% interval {bounds}).")
    return " ".join([*parts, f"Mean of {setting['seeds']} seeds." if setting["seeds"] > 1 else "One seed."])
