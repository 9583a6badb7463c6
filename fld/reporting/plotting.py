"""Charts as Plotly's plain dicts, since its classes would cost every launch seconds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import escape

from fld.metrics.scores import Scores
from fld.runs.folder import RunFolder

Chart = dict[str, Any]


@dataclass
class Line:
    """A job as the charts draw it."""

    number: int
    name: str
    setting_name: str
    colour: str
    run: RunFolder

    @cached_property
    def history(self) -> pd.DataFrame:
        return self.run.history()

    @cached_property
    def scores(self) -> dict[str, Scores]:
        if self.run.status != "finished":
            return {}
        return {str(split): Scores.of(rows) for split, rows in self.run.scores().groupby("split")}

    def trace(self, x: Any, y: Any, hover: str, **more: Any) -> Chart:
        """`meta` lets the page pick out one job in every chart."""
        return {
            "x": rounded(x),
            "y": rounded(y),
            "meta": self.number,
            "mode": "lines",
            "line": {"color": self.colour, "width": 1.3, "dash": "dot" if self.run.status == "pruned" else "solid"},
            "name": str(escape(self.name)),  # Plotly reads tags in text
            "hovertemplate": f"%{{data.name}}<br>{hover}<extra></extra>",
        } | more

    def dots(self, is_marked: Any) -> Chart:
        marker = {"color": self.colour, "size": np.where(is_marked, 9, 0).tolist(), "line": {"width": 0}, "opacity": 1}
        return {"mode": "lines+markers", "marker": marker}


def chart_of(title: str, traces: list[Chart], x: Chart, y: Chart) -> Chart:
    axis = {"zeroline": False, "gridcolor": "#e3e7ec", "automargin": True}
    layout = {
        "title": {"text": title, "font": {"size": 13}, "y": 0.96},
        "xaxis": axis | x,
        "yaxis": axis | y,
        "font": {"size": 11},
        "margin": {"l": 45, "r": 10, "t": 44, "b": 40},
        "showlegend": False,
        "hovermode": "closest",
    }
    return {"data": traces[::-1], "layout": layout}  # the best is drawn last, on top


def titled(text: str) -> Chart:
    return {"title": {"text": str(escape(text))}}


def rounded(values: Any) -> list[Any]:
    """JSON has no infinity, so that becomes a gap."""
    numbers = np.asarray(values, float).round(6)
    return np.where(np.isfinite(numbers), numbers, None).tolist()  # type: ignore[call-overload]
