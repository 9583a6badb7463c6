"""Did the test images meet a target such as `threshold=bpcer:1%`?"""

import math

from fld.metrics.thresholds import Criterion
from fld.reporting.wording import figure_text, short_name
from fld.runs.grouping import Setting

_OTHER_RATE = {"apcer": "bpcer", "bpcer": "apcer"}


def target_line(setting: Setting) -> str:
    """Empty if the setting has no target."""
    typed = setting.run.config.get("threshold")
    if typed is None or (criterion := Criterion.parse(typed)).kind not in _OTHER_RATE:
        return ""
    rate, limit, other = criterion.kind, criterion.value, _OTHER_RATE[criterion.kind]
    target = f"{short_name(rate)} at most {100 * limit:g}%"
    found = setting.mean("test", rate)
    if math.isnan(found):
        return f"{target} was not checked: there are no test images for it"

    low, high = setting.interval("test", rate)
    outcome = "was met" if found <= limit + 1e-12 else "was missed"
    certainty = "within noise of the limit" if low <= limit <= high else "beyond noise"
    line = f"{target} {outcome} on the test set, {certainty}: {figure_text(setting, 'test', rate)}"
    if math.isnan(setting.mean("test", other)):
        return line
    return f"{line}, with {figure_text(setting, 'test', other)}"
