"""The report's charts, as SVG images. They show scores and never pixels."""

import base64
import io
from collections.abc import Mapping
from statistics import NormalDist

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fld.metrics.scores import Scores

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c8c8c"]
_STYLE: dict = {"svg.fonttype": "none", "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}
_DET_TICKS = [0.001, 0.01, 0.05, 0.2, 0.5, 0.8]
_CURVE_POINTS = 400
_normal_deviate = np.vectorize(lambda rate: NormalDist().inv_cdf(min(max(rate, 0.0005), 0.9995)))


@matplotlib.rc_context(_STYLE)
def curves(histories: Mapping[str, pd.DataFrame], scores: Mapping[str, Scores]) -> list[str]:
    """Both mappings are keyed by colour."""
    charts = []
    if histories:
        for metric, title, scale in (("loss", "Loss", 1), ("ace", "ACE %", 100)):
            axes = _axes(f"{title}: validation solid, training dotted", "epoch", "")
            for colour, history in histories.items():
                for split, line in (("val", "-"), ("train", ":")):
                    if f"{split}_{metric}" in history:
                        marker = "o" if len(history) < 3 else ""
                        axes.plot(
                            history.epoch, scale * history[f"{split}_{metric}"], color=colour, ls=line, marker=marker
                        )
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
            axes.set_ylim(bottom=0)
            charts.append(_image(axes))
    if scores:
        roc, det = (
            _axes("ROC", "BPCER %", "spoofs detected %"),
            _axes("DET (lower left is better)", "APCER %", "BPCER %"),
        )
        for colour, each in scores.items():
            points = np.unique(np.linspace(0, len(each.thresholds) - 1, _CURVE_POINTS).astype(int))
            bpcer, apcer = each.bpcer[points], each.apcer_pooled[points]
            roc.plot(100 * bpcer, 100 * (1 - apcer), color=colour)
            det.plot(_normal_deviate(apcer), _normal_deviate(bpcer), color=colour)
        ticks, labels = _normal_deviate(_DET_TICKS), [f"{100 * tick:g}" for tick in _DET_TICKS]
        limits = _normal_deviate(0) - 0.1, _normal_deviate(0.9)
        det.set(xticks=ticks, xticklabels=labels, yticks=ticks, yticklabels=labels, xlim=limits, ylim=limits)
        charts += [_image(roc), _image(det)]
    return charts


@matplotlib.rc_context(_STYLE)
def histogram(scores: Scores, threshold: float) -> str:
    axes = _axes("", "liveness score", "images")
    for name, values, colour in (("spoof", scores.spoof, "#b2182b"), ("live", scores.live, "#2166ac")):
        axes.stairs(*np.histogram(values[values >= 0], 40, (0, 1)), fill=True, alpha=0.55, color=colour, label=name)
    axes.axvline(threshold, color="black", linestyle="--", label=f"threshold {threshold:.3g}")
    axes.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, handlelength=1.2, columnspacing=1)
    return _image(axes)


def _axes(title: str, x: str, y: str) -> Axes:
    axes = Figure(figsize=(3.6, 2.9)).add_axes((0.16, 0.16, 0.81, 0.72), xlabel=x, ylabel=y)
    axes.set_title(title, fontsize=9)
    axes.grid(alpha=0.25)
    return axes


def _image(axes: Axes) -> str:
    svg = io.BytesIO()
    axes.figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})  # type: ignore[union-attr]
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
