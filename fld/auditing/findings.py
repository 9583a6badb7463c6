"""Everything that the audit looks for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import torch
from PIL import Image

from fld.auditing.near_copies import is_near_copy, signature, similar_pairs
from fld.auditing.shortcuts import background, shortcuts
from fld.console import progress
from fld.errors import InputError, listing
from fld.images.header import USUAL_DPI
from fld.images.pixels import PixelStore
from fld.models.finger import has_finger
from fld.models.forward import across_cores
from fld.samples.groups import has_subjects
from fld.samples.loading import ids_restart, with_dpi


@dataclass
class Finding:
    """One thing that the user should know, with the files or ids that show it."""

    severity: str  # fault, question or note
    text: str
    details: list[str] = field(default_factory=list)


def audit(samples: pd.DataFrame, store: PixelStore, data: Mapping[str, Any], notes: Sequence[str]) -> list[Finding]:
    """`samples` have been inspected. `notes` say what their reader left out."""
    findings = [*(Finding("note", note) for note in notes), *_missing_classes(samples)]
    try:
        samples = with_dpi(samples)
    except InputError as error:
        findings.append(Finding("question", str(error)))
        samples = samples.assign(dpi=samples.dpi.fillna(samples.tagged_dpi).fillna(USUAL_DPI))
    unreadable, readable = samples[samples.problem != ""], samples[samples.problem == ""]
    findings += _listed("fault", "unreadable files", (unreadable.path + ": " + unreadable.problem).tolist())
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
        findings += _subjects(str(sensor), of_sensor, ids_restart(data, str(sensor)))
        for cue, accuracy in shortcuts(of_sensor):
            findings.append(
                Finding("fault", f"shortcut in {sensor}: {cue} alone predicts the label {accuracy:.0%} of the time")
            )
    return findings


def _missing_classes(samples: pd.DataFrame) -> Iterator[Finding]:
    for (sensor, split), images in samples.groupby(["sensor", "split"]):
        if images.is_bonafide.nunique() == 1:
            where = f"the {split} set of {sensor}" if split else sensor
            yield Finding(
                "fault", f"one class: {where} has no {'spoof' if images.is_bonafide.all() else 'live'} images"
            )


def _look(store: PixelStore, path: str, file_digest: str, dpi: float) -> dict[str, object]:
    pixels = store.read(path, file_digest)
    level, noise = background(pixels)
    with Image.open(path) as header:
        colour_mode = f"{header.format} {header.mode}"
    return {
        "has_finger": bool(has_finger(torch.from_numpy(pixels)[None], dpi)),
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


def _subjects(sensor: str, samples: pd.DataFrame, restarts: bool | None) -> Iterator[Finding]:
    if not has_subjects(samples):
        yield Finding(
            "question", f"no subject ids group the images of {sensor}: does data.subject_pattern fit their names?"
        )
        return
    yield from _listed("question", f"images of {sensor} have no subject", samples.path[samples.subject == ""].tolist())
    splits = samples[(samples.subject != "") & (samples.split != "")].groupby("subject").split.nunique()
    shared = splits.index[splits > 1]
    if len(shared) and restarts is None:
        question = "are they the same fingers? Set data.ids_restart=true if the numbering restarts, or false if not"
        yield Finding(
            "question", f"{len(shared)} ids of {sensor} occur in several splits: {question}", [listing(shared)]
        )
    elif len(shared) and not restarts:
        yield Finding(
            "fault", f"leak: {len(shared)} subjects of {sensor} are on both sides of the split", [listing(shared)]
        )
