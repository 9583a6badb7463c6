"""A launch as a saved view in W&B."""

from collections.abc import Collection, Sequence
from typing import Any

import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces

from fld.metrics.monitor import HIGHER_IS_BETTER
from fld.training.loggers.records import Description

_RATES = ("ace", "eer", "apcer", "bpcer", "bpcer100", "tdr1")
_LOG_SCALED = ("lr", "optimizer_weight_decay")
_SETTING = "setting"


def launch_view(
    jobs: Sequence[Description], figures: Collection[str], monitor: str, entity: str, project: str
) -> workspaces.Workspace:
    """`figures` are the names of the final figures that the jobs have."""
    swept = list(dict.fromkeys(key for job in jobs for key in job.swept))
    sections = [
        _section("Settings", [_parallel_coordinates(swept, monitor)] if swept else [], columns=1),
        _section("Error rates on validation, which chooses", _rates("val", figures)),
        _section("Error rates on test", _rates("test", figures)),
        _section("Training", _curves(monitor) if "chosen_epoch" in figures else []),
    ]
    launches = sorted({job.settings["launch"] for job in jobs})
    return workspaces.Workspace(
        entity=entity,
        project=project,
        name=jobs[0].group,
        sections=[section for section in sections if section.panels],
        settings=workspaces.WorkspaceSettings(max_runs=len(jobs)),
        runset_settings=workspaces.RunsetSettings(
            filters=[workspaces.Config("launch").isin(launches)],
            order=[
                workspaces.Ordering(workspaces.Summary(f"val_{monitor}"), ascending=monitor not in HIGHER_IS_BETTER)
            ],
        ),
    )


def outline(view: workspaces.Workspace) -> str:
    lines = [f"View {view.name} in project {view.project}, of the runs where {view.runset_settings.filters}"]
    for section in view.sections:
        content: list[Any] = section.panels
        lines += [section.name, *(f"  {type(panel).__name__}: {panel.title}" for panel in content)]
    return "\n".join(lines)


def _section(name: str, content: list, columns: int = 3) -> workspaces.Section:
    layout = workspaces.SectionLayoutSettings(columns=columns)
    return workspaces.Section(name=name, panels=content, is_open=True, layout_settings=layout)


def _parallel_coordinates(swept: list[str], monitor: str) -> panels.ParallelCoordinatesPlot:
    columns = [panels.ParallelCoordinatesPlotColumn(panels.Config(key), log=key in _LOG_SCALED) for key in swept]
    columns.append(panels.ParallelCoordinatesPlotColumn(panels.SummaryMetric(f"val_{monitor}")))
    return panels.ParallelCoordinatesPlot(columns=columns, title=f"{', '.join(swept)} against val_{monitor}")


def _rates(split: str, figures: Collection[str]) -> list[panels.BarPlot]:
    bars = {f"{split}_{rate}": [f"{split}_{rate}"] for rate in _RATES if f"{split}_{rate}" in figures}
    materials = [name for name in figures if name.startswith(f"{split}_apcer_") and name != f"{split}_apcer_pooled"]
    if materials:
        bars[f"{split}_apcer per material"] = sorted(materials)
    return [
        panels.BarPlot(title=f"{title}, by setting", metrics=list(names), groupby=panels.Config(_SETTING))
        for title, names in bars.items()
    ]


def _curves(monitor: str) -> list[panels.LinePlot]:
    by_epoch = [f"val_by_epoch/{monitor}", "val_by_epoch/loss", "train/loss", "train/images_per_second"]
    axes = dict.fromkeys(by_epoch, "epoch") | dict.fromkeys(["train/step_loss", "lr"], "trainer/global_step")
    return [
        panels.LinePlot(title=f"{y} over {x}, by setting", x=x, y=[y], groupby=panels.Config(_SETTING))
        for y, x in axes.items()
    ]
