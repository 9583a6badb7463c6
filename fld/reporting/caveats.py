"""What a reader of a run's rates must know, for the pages and files that leave the project."""

from collections.abc import Iterable

from fld.reporting.page import mark_text
from fld.runs.folder import RunFolder
from fld.runs.results import marks_of


def caveats(run: RunFolder | None, model_marks: Iterable[str], has_guard: bool) -> list[str]:
    """A checkpoint without its folder has only its own marks."""
    marks = [*model_marks, *marks_of([run] if run else [])]
    found = [mark_text(mark) for mark in dict.fromkeys(marks)]
    if run and not run.metrics["test"]:
        found.append("No test set was scored. Validation images helped to choose the model, so its rates look low.")
    if run and (caveat := run.metrics.get("threshold_caveat")):
        found.append(f"The threshold rests on {caveat}.")
    if not has_guard:
        found.append("There is no guard: an image unlike any in training, such as a drawing, may be accepted.")
    return found
