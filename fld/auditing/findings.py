"""Everything that the audit looks for."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import torch
from PIL import Image

from fld.auditing.near_copies import is_near_copy, signature, similar_pairs
from fld.auditing.shortcuts import background, shortcuts
from fld.console import progress
from fld.errors import listing
from fld.images.pixels import PixelStore
from fld.models.finger import has_finger
from fld.models.forward import across_cores
from fld.samples.groups import has_subjects
from fld.samples.loading import USUAL_DPI


@dataclass
class Finding:
    severity: str  # fault, question or note
    text: str
    details: list[str] = field(default_factory=list)


def audit(samples: pd.DataFrame, store: PixelStore, ids_restart: bool | None) -> list[Finding]:
    """`samples` have been inspected."""
    unreadable, readable = samples[samples.problem != ""], samples[samples.problem == ""]
    findings = _listed("fault", "unreadable files", (unreadable.path + ": " + unreadable.problem).tolist())
    if readable.empty:
        return findings
    rows = progress(readable.itertuples(), "Examining images", len(readable))
    looks = pd.DataFrame(
        across_cores(lambda row: _look(store, row.path, row.file_digest, row.dpi), rows), readable.index
    )
    findings += _listed("fault", "blank images, with no finger", readable.path[~looks.has_finger].tolist())

    prints = readable.join(looks)[looks.has_finger]
    first_copy = prints.index.to_series().groupby(prints.pixel_digest).transform("first")
    findings += _copies(
        "exact copies", prints, [pair for pair in zip(first_copy, prints.index, strict=True) if pair[0] != pair[1]]
    )
    distinct = prints[first_copy == prints.index]
    files = list(zip(distinct.path, distinct.file_digest, strict=True))
    candidates = progress(similar_pairs(np.array(distinct.signature.tolist())), "Comparing images")
    near = [(a, b) for a, b in candidates if is_near_copy(store.read(*files[a]), store.read(*files[b]))]
    findings += _copies("near copies", prints, [(distinct.index[a], distinct.index[b]) for a, b in near])

    for sensor, of_sensor in distinct.groupby("sensor"):
        findings += _subjects(str(sensor), of_sensor, ids_restart)
        for cue, accuracy in shortcuts(of_sensor):
            findings.append(
                Finding("fault", f"shortcut in {sensor}: {cue} alone predicts the label {accuracy:.0%} of the time")
            )
    return findings


def _look(store: PixelStore, path: str, file_digest: str, dpi: float) -> dict[str, object]:
    pixels = store.read(path, file_digest)
    level, noise = background(pixels)
    with Image.open(path) as header:
        colour_mode = f"{header.format} {header.mode}"
    return {
        "has_finger": bool(has_finger(torch.from_numpy(pixels)[None], USUAL_DPI if np.isnan(dpi) else dpi)),
        "signature": signature(pixels),
        "background_level": level,
        "background_noise": noise,
        "colour_mode": colour_mode,
    }


def _listed(severity: str, what: str, details: list[str]) -> list[Finding]:
    return [Finding(severity, f"{len(details)} {what}", details)] if details else []


def _copies(what: str, samples: pd.DataFrame, pairs: list[tuple[int, int]]) -> Iterator[Finding]:
    kinds: dict[tuple[str, str], list[str]] = {}
    for pair in pairs:
        first, second = (samples.loc[row] for row in pair)
        if first.is_bonafide != second.is_bonafide:
            kind = "fault", "with opposite labels"
        elif first.split != second.split:
            kind = "fault", "across splits"
        else:
            kind = "note", "within one split and class"
        kinds.setdefault(kind, []).append(f"{first.path} = {second.path}")
    for (severity, where), details in sorted(kinds.items()):
        yield from _listed(severity, f"{what} {where}", details)


def _subjects(sensor: str, samples: pd.DataFrame, ids_restart: bool | None) -> Iterator[Finding]:
    if not has_subjects(samples):
        yield Finding(
            "question", f"no subject ids group the images of {sensor}: does data.subject_pattern fit their names?"
        )
        return
    splits = samples[(samples.subject != "") & (samples.split != "")].groupby("subject").split.nunique()
    shared = splits.index[splits > 1]
    if len(shared) and ids_restart is None:
        question = "are they the same fingers? Set data.ids_restart=true if the numbering restarts, or false if not"
        yield Finding(
            "question", f"{len(shared)} ids of {sensor} occur in several splits: {question}", [listing(shared)]
        )
    elif len(shared) and not ids_restart:
        yield Finding(
            "fault", f"leak: {len(shared)} subjects of {sensor} are on both sides of the split", [listing(shared)]
        )
