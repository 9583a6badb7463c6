"""The explanation page: which images to show, and their panels."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fld.files import digest
from fld.images.decoding import UnreadableImage, decode, read_bytes, read_header
from fld.inference.checkpoint import TrainedModel
from fld.inference.detector import detector_of
from fld.inference.saliency import saliency
from fld.reporting import panels
from fld.reporting.wording import SPLIT_NAMES

_SAME_SCORE = 0.02  # reduced precision moves a score by less


@dataclass
class Case:
    """One image as the page shows it. One that could not be explained has no panels."""

    path: str
    summary: str
    panels: dict[str, str] = field(default_factory=dict)


@dataclass
class Section:
    """Images to draw, and the complete list of errors that they lead."""

    title: str
    paths: list[str]
    errors: pd.DataFrame = field(default_factory=pd.DataFrame)


def worst_cases(samples: pd.DataFrame, threshold: float, count: int) -> list[Section]:
    """Each class's worst errors or, if it has none, its closest calls. `samples` have the run's `score`."""
    split = "test" if (samples.split == "test").any() else "val"
    scored = samples[samples.split == split].sort_values("score", kind="stable", na_position="first")
    spoofs, live = scored[~scored.is_bonafide][::-1], scored[scored.is_bonafide]
    sections = []
    for ranked, is_wrong, kind, decision in (
        (spoofs, spoofs.score >= threshold, "spoofs", "accepted"),
        (live, ~(live.score >= threshold), "live prints", "rejected"),  # a failed image has no score, and is rejected
    ):
        if ranked.empty:
            continue
        errors = ranked[is_wrong]
        title = f"{len(errors)} of {len(ranked)} {SPLIT_NAMES[split]} {kind} were {decision}"
        drawn = (errors if len(errors) else ranked).dropna(subset="score").path[:count].tolist()
        sections.append(Section(title if len(errors) else f"{title}; the closest calls", drawn, errors))
    return sections


class Explainer:
    """Draws images, and knows the run's own by their content, so that an error is called one."""

    def __init__(self, model: TrainedModel, samples: pd.DataFrame | None, dpi: float | None) -> None:
        self.model, self.detector = model, detector_of(model, guard=False, dpi=dpi)
        self.known = {} if samples is None else {row.file_digest: row for row in samples.itertuples()}

    def explain(self, path: str) -> Case:
        try:
            content = read_bytes(path)
            pixels, header, sample = decode(content), read_header(content), self.known.get(digest(content))
            dpi = sample.dpi if sample else self.detector.dpi_of(header.tagged_dpi)
        except UnreadableImage as error:
            return Case(path, f"failed: {error}")
        score, problem = self.detector.read(pixels, dpi, header.compression)
        if math.isnan(score):
            return Case(path, f"failed: {problem}")

        is_accepted = score >= self.model.threshold
        summary = f"Score {score:.4g}: {'accepted as live' if is_accepted else 'rejected as a spoof'}"
        if sample:
            truth = "a live print" if sample.is_bonafide else f"a spoof ({sample.attack_type})"
            summary += f", {'and' if is_accepted == sample.is_bonafide else 'wrongly:'} it is {truth}"
            if abs(score - sample.score) > _SAME_SCORE:
                summary += f". The run recorded {sample.score:.4g}; under cv, that is from a model that had not seen it"
        if problem:
            summary += f". The guard would refuse it: {problem}"
        return Case(path, f"{summary}.", self._panels(pixels, dpi))

    def _panels(self, pixels: np.ndarray, dpi: float) -> dict[str, str]:
        seen = saliency(self.model.network, pixels, dpi)
        shown = {
            "print": panels.print_panel(pixels),
            seen.evidence_name: panels.overlay(pixels, seen.evidence, signed=True),
        }
        for stage, gate in seen.attention.items():
            shown[f"attention after {stage}"] = panels.overlay(pixels, gate, signed=False)
        if seen.channel_weights is not None:
            shown["SE channel weights"] = panels.weight_histogram(seen.channel_weights)
        return shown | {"strongest feature maps": panels.mosaic(seen.feature_maps)}
