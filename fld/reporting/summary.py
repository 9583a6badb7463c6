"""What the console shows at the end of a launch."""

from collections.abc import Sequence

from fld.reporting.tables import console_table
from fld.runs.folder import RunFolder
from fld.runs.results import job_table, setting_keys


def console_summary(runs: Sequence[RunFolder]) -> str:
    return console_table(job_table(runs), setting_keys(runs))
