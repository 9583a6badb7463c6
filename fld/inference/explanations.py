"""The explanation page: which images to show, and their panels."""

from pathlib import Path
from typing import Any

from fld.images.decoding import decode, read_bytes
from fld.inference.checkpoint import TrainedModel
from fld.inference.detector import Detector
from fld.inference.pipeline import Pipeline
from fld.inference.saliency import saliency
from fld.reporting import panels
from fld.runs.folder import RunFolder


def worst_cases(run: Path, threshold: float, count: int) -> dict[str, list[str]]:
    """Each class's worst errors or, if it has none, its closest calls."""
    scores = RunFolder(run).scores()
    scores = scores[scores.split == ("test" if (scores.split == "test").any() else "val")]
    scores = scores.dropna(subset="score").sort_values("score", kind="stable")
    spoofs, live = scores[~scores.is_bonafide][::-1], scores[scores.is_bonafide]
    sections = {}
    for ranked, is_wrong, errors, no_errors in (
        (spoofs, spoofs.score >= threshold, "accepted spoofs", "No spoof was accepted"),
        (live, live.score < threshold, "rejected live prints", "No live print was rejected"),
    ):
        if is_wrong.any():
            sections[f"The worst {errors} ({is_wrong.sum()} of {len(ranked)} in all)"] = ranked.path[is_wrong][
                :count
            ].tolist()
        elif len(ranked):
            sections[f"{no_errors}; the closest calls"] = ranked.path[:count].tolist()
    return sections


def explain(model: TrainedModel, path: str) -> dict[str, Any]:
    prediction = Detector(Pipeline(model.network, model.dpi).score, model.threshold).predict_one(path)
    if prediction.problem:
        return {"path": path, "summary": f"failed: {prediction.problem}", "panels": {}}
    pixels = decode(read_bytes(path))
    seen = saliency(model.network, pixels, model.dpi)
    shown = {
        "print": panels.print_panel(pixels),
        seen.evidence_name: panels.overlay(pixels, seen.evidence, signed=True),
    }
    shown |= {
        f"attention after {stage}": panels.overlay(pixels, gate, signed=False) for stage, gate in seen.attention.items()
    }
    if seen.channel_weights is not None:
        shown["SE channel weights"] = panels.weight_histogram(seen.channel_weights)
    shown["strongest feature maps"] = panels.mosaic(seen.feature_maps)
    return {"path": path, "summary": f"score {prediction.score:.3f}: {prediction.decision}", "panels": shown}
