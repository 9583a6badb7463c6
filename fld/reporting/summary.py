"""What the console shows at the end of a launch."""

from tabulate import tabulate

from fld.reporting import tables
from fld.reporting.verdict import Verdict, verdicts
from fld.runs.ranking import Ranking


def console_summary(ranking: Ranking) -> str:
    """The jobs, the settings if they hold several jobs, and which to take."""
    parts = [tables.plain(tables.job_cells(ranking))]
    if len(ranking.settings) > 1 and tables.has_seeds_or_folds(ranking):
        parts.append(tables.plain(tables.setting_cells(ranking)))
    return "\n\n".join([*parts, *map(_text, verdicts(ranking))])


def _text(verdict: Verdict) -> str:
    facts = [(f"{title}:", text) for title, text in verdict.facts.items()]
    lines = [verdict.headline, verdict.detail, tabulate(facts, tablefmt="plain", disable_numparse=True)]
    return "\n".join(filter(None, lines))
