"""The report's charts. They show scores and never pixels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import escape
from scipy.special import ndtri

from fld.metrics.figures import Split
from fld.metrics.scores import Scores
from fld.reporting.plotting import Chart, Line, chart_of, rounded, titled
from fld.reporting.wording import SPLIT_NAMES, short_name, threshold_text, with_unit

_DET_TICKS = np.array([0.001, 0.01, 0.05, 0.2, 0.5, 0.8])
_DET_EDGE = 0.0005
_CURVE_POINTS = 150


def training_charts(lines: Sequence[Line], monitor: str) -> list[Chart]:
    charts = []
    for split, rate in dict.fromkeys([("val", monitor), ("val", "loss"), ("train", "loss")]):
        name = with_unit(f"{SPLIT_NAMES.get(split, 'training')} {short_name(rate)}", rate, gap=" ")
        traces = [_epochs(line, f"{split}_{rate}", name) for line in lines if f"{split}_{rate}" in line.history]
        if traces:
            last = max(max(trace["x"], default=1) for trace in traces)
            epochs = {"title": {"text": "epoch"}, "dtick": max(1, round(last / 6))}
            values = {"type": "log", "tickformat": "~g"} if rate == "loss" else {"rangemode": "tozero"}
            charts.append(chart_of(name, traces, epochs, values))
    return charts


def trade_off_charts(lines: Sequence[Line], split: Split) -> list[Chart]:
    """DET and ROC curves, each with a dot at the job's threshold."""
    det, roc = [], []
    for line in lines:
        if (scores := line.scores.get(split)) and scores.has_both_classes:
            used = np.searchsorted(scores.thresholds, line.run.metrics["threshold"])
            points = np.union1d(_corners(scores), used)
            bpcer, apcer = scores.bpcer[points], scores.apcer_pooled[points]
            hover = "APCER %{customdata[0]:.2%}, BPCER %{customdata[1]:.2%}<br>threshold %{customdata[2]:.4g}"
            values = rounded(np.column_stack([apcer, bpcer, scores.thresholds[points]]))
            more = line.dots(points == used) | {"customdata": values}
            det.append(line.trace(_deviate(apcer), _deviate(bpcer), hover, **more))
            roc.append(line.trace(100 * bpcer, 100 * (1 - apcer), hover, **more))
    if not det:
        return []
    ticks = {"tickvals": rounded(_deviate(_DET_TICKS)), "ticktext": [f"{100 * tick:g}" for tick in _DET_TICKS]}
    scale = ticks | {"range": [ndtri(_DET_EDGE) - 0.2, ndtri(0.9)]}
    rejected = titled("live prints rejected, %")
    return [
        chart_of("DET (lower left is better)", det, scale | titled("spoofs accepted, %"), scale | rejected),
        chart_of("ROC", roc, rejected, titled("spoofs detected, %")),
    ]


def score_chart(line: Line, split: Split) -> Chart:
    scores, threshold = line.scores[split], line.run.metrics["threshold"]
    bars = []
    for name, values, colour in (("spoof", scores.spoof, "#b2182b"), ("live", scores.live, "#2166ac")):
        counts = np.histogram(values[values >= 0], 40, (0, 1))[0].tolist()
        style = {"name": name, "opacity": 0.6, "marker": {"color": colour}}
        bars.append({"type": "bar", "x0": 1 / 80, "dx": 1 / 40, "y": counts} | style)
    chart = chart_of(f"Scores; threshold {threshold_text(threshold)}", bars, titled("liveness score"), titled("images"))
    mark = {
        "type": "line",
        "x0": threshold,
        "x1": threshold,
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "line": {"dash": "dot"},
    }
    legend = {"orientation": "h", "x": 0.5, "xanchor": "center", "y": 0.97, "yanchor": "bottom"}
    chart["layout"] |= {"barmode": "overlay", "bargap": 0, "shapes": [mark], "showlegend": True, "legend": legend}
    return chart


def search_chart(lines: Sequence[Line], key: str, values: Sequence[str], monitor: str) -> Chart:
    """Each finished trial's validation figure over its value of one key."""
    name = with_unit(f"validation {short_name(monitor)}", monitor, gap=" ")
    numbers = pd.to_numeric(pd.Series(values), errors="coerce")
    is_wide = numbers.notna().all() and numbers.min() > 0 and numbers.median() < numbers.max() / 5
    traces = []
    for line, value in zip(lines, values, strict=True):
        validation: Mapping[str, Any] = line.run.metrics["val"] or {}
        figure = _scaled(np.array([validation.get(monitor)], float), monitor)
        traces.append(line.trace([], figure, f"{name} %{{y:.3g}}", **line.dots([True])) | {"x": [str(escape(value))]})
    scale = "log" if is_wide else "linear" if numbers.notna().all() else "category"
    return chart_of(name, traces, titled(key) | {"type": scale, "tickformat": "~g", "nticks": 6}, {})


def _epochs(line: Line, column: str, name: str) -> Chart:
    history = line.history.dropna(subset=column)
    kept = line.run.metrics.get("epoch") if line.run.status == "finished" else None
    is_marked = (history.epoch == kept) | (len(history) == 1)
    hover = f"epoch %{{x}}: {name} %{{y:.3g}}" + (f"<br>kept epoch {kept}" if kept else "")
    return line.trace(history.epoch, _scaled(history[column].to_numpy(), column), hover, **line.dots(is_marked))


def _corners(scores: Scores) -> np.ndarray:
    """Some of the thresholds at which the curve turns. Those in between add nothing to it."""
    is_live_step = np.diff(scores.bpcer) > 0
    is_spoof_step = np.diff(scores.apcer_pooled) < 0
    turns = np.flatnonzero((is_live_step[1:] != is_live_step[:-1]) | (is_spoof_step[1:] != is_spoof_step[:-1])) + 1
    points = np.concatenate([[0], turns, [len(scores.thresholds) - 1]])
    return points[np.linspace(0, len(points) - 1, _CURVE_POINTS).astype(int)]


def _scaled(values: np.ndarray, name: str) -> np.ndarray:
    return values if name.endswith("loss") else 100 * values


def _deviate(rates: np.ndarray) -> np.ndarray:
    return ndtri(np.clip(rates, _DET_EDGE, 1 - _DET_EDGE))
