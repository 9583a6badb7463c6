"""Which jobs the charts draw, in which colours, and the page's sections of charts."""

from dataclasses import dataclass, field

import numpy as np

from fld.metrics.figures import SPLITS, Split
from fld.reporting import charts
from fld.reporting.plotting import Chart, Line
from fld.reporting.wording import label, setting_label
from fld.runs.folder import RunFolder
from fld.runs.ranking import Ranking

_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7b3294"]
GREY = "#a9b1bc"
_TITLES = {"val": "Validation scores", "test": "Test scores, not for choosing"}


@dataclass
class Decisions:
    """One job's scores in one split, and how many of each class it accepted and rejected."""

    line: Line
    histogram: Chart
    counts: dict[str, tuple[int, int]]


@dataclass
class Section:
    """A row of charts over all jobs, and beside them the chosen job's decisions."""

    title: str
    caption: str
    charts: list[Chart]
    decisions: list[Decisions] = field(default_factory=list)


def lines_of(ranking: Ranking) -> list[Line]:
    """Every job, the best first. The leading settings get a colour each, which their seeds and folds share."""
    settings = sorted(ranking.settings, key=lambda setting: setting.rank or 1)
    colours = [*_COLOURS, *[GREY] * len(settings)]
    lines: list[Line] = []
    for setting, colour in zip(settings, colours, strict=False):
        for run in setting.runs:
            lines.append(Line(len(lines), _name(ranking, run), setting_label(setting), colour, run))
    for run in ranking.unfinished:
        if run.status == "pruned":
            lines.append(Line(len(lines), f"{_name(ranking, run)} (pruned)", "", GREY, run))
    return lines


def sections(ranking: Ranking, lines: list[Line]) -> list[Section]:
    monitor = ranking.settings[0].monitor if ranking.settings else "ace"
    trials = [line for line in lines if line.run.job.trial is not None and line.run.status == "finished"]
    searched = [
        charts.search_chart(trials, key, [ranking.values_of(line.run)[key] for line in trials], monitor)
        for key in ranking.values
        if trials and key in trials[0].run.job.swept
    ]
    found = [
        Section("The search", "A dot is a finished trial.", searched),
        Section("Training", "A dot marks the epoch that was kept.", charts.training_charts(lines, monitor)),
    ]
    for split in SPLITS:
        caption = "A dot marks the job's threshold. A rate of zero lies on the DET chart's edge."
        decisions = [_decisions(line, split) for line in lines if split in line.scores]
        found.append(Section(_TITLES[split], caption, charts.trade_off_charts(lines, split), decisions))
    return [section for section in found if section.charts or section.decisions]


def _name(ranking: Ranking, run: RunFolder) -> str:
    return label(ranking.values_of(run)) or run.job.label


def _decisions(line: Line, split: Split) -> Decisions:
    scores, counts = line.scores[split], {}
    for name, values in (("live", scores.live), ("spoof", scores.spoof)):
        accepted = int(np.sum(values >= line.run.metrics["threshold"]))
        counts[name] = accepted, len(values) - accepted
    return Decisions(line, charts.score_chart(line, split), counts)
