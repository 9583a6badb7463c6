"""Figures, rates and settings as people read them."""

import math
import re
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from fld.metrics.figures import Split
from fld.runs.grouping import Setting

SPLIT_NAMES = {"val": "validation", "test": "test"}
# Each figure's short name, and what it means.
RATE_NAMES = {
    "ace": ("ACE", "average classification error: the mean of BPCER and pooled APCER"),
    "bpcer": ("BPCER", "live prints rejected"),
    "apcer": ("APCER", "spoofs accepted, of the worst material"),
    "apcer_pooled": ("pooled APCER", "spoofs accepted, of all materials"),
    "eer": ("EER", "equal error rate: where BPCER and pooled APCER meet"),
    "bpcer10": ("BPCER10", "live prints rejected if at most 10% of any material's spoofs may pass"),
    "bpcer20": ("BPCER20", "live prints rejected if at most 5% of any material's spoofs may pass"),
    "bpcer100": ("BPCER100", "live prints rejected if at most 1% of any material's spoofs may pass"),
    "tdr1": ("TDR1", "spoofs detected if at most 1% of live prints may be rejected"),
    "frej": ("Frej", "images that could not be scored, which count as rejected"),
    "accuracy": ("accuracy", "images decided rightly"),
    "precision": ("precision", "rejected images that are spoofs"),
    "recall": ("recall", "spoofs rejected"),
    "f1": ("F1", "the harmonic mean of precision and recall"),
    "auc": ("AUC", "area under the ROC curve"),
    "loss": ("loss", "cross-entropy of the scores"),
}


def short_name(rate: str) -> str:
    return RATE_NAMES[rate][0]


def percent(rate: Any) -> str:
    return "" if pd.isna(rate) else f"{100 * rate:.2f}"


def number(value: Any, rate: str) -> str:
    """Every figure but the loss is in percent."""
    return f"{value:#.4g}" if rate == "loss" and not pd.isna(value) else percent(value)


def with_unit(text: str, rate: str, gap: str = "") -> str:
    return text if rate == "loss" else f"{text}{gap}%"


def span(low: Any, high: Any) -> str:
    return "" if pd.isna(low) else f"{100 * low:.1f} to {100 * high:.1f}"


def figure_text(setting: Setting, split: Split, rate: str) -> str:
    """Such as "ACE 4.38% (95% interval 1.2 to 9.0)"."""
    text = f"{short_name(rate)} {with_unit(number(setting.mean(split, rate), rate), rate)}"
    bounds = span(*setting.interval(split, rate))
    return f"{text} (95% interval {bounds})" if bounds else text


def threshold_text(threshold: Any) -> str:
    """With enough digits to tell 0.99997 from 1."""
    if pd.isna(threshold):
        return ""
    nines = int(-math.log10(1 - threshold)) if 0 < threshold < 1 else 0
    return f"{threshold:.{4 + nines}g}"


def value_text(value: Any) -> str:
    """On one line, and without the 17 digits that a search draws."""
    text = "" if pd.isna(value) else " ".join(str(value).split())
    return f"{float(text):.4g}" if re.fullmatch(r"-?\d+\.\d{10,}(e-?\d+)?", text) else text


def label(values: Mapping[str, str]) -> str:
    return ", ".join(f"{key}={value_text(value)}" for key, value in values.items() if value)


def setting_label(setting: Setting, without: Collection[str] = ()) -> str:
    if len(setting.seeds[0].runs) > 1:
        without = [*without, "split.fold"]
    return label({key: value for key, value in setting.values.items() if key not in without}) or setting.run.job.label


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
