"""What an ONNX file says about itself. It names no path and no subject."""

import json

import fld
from fld.inference.facts import ModelFacts
from fld.reporting.caveats import caveats
from fld.runs.folder import RunFolder
from fld.runs.formats import FORMAT

_RATES = ("ace", "apcer", "apcer_pooled", "bpcer", "apcer_per_material", "live_images", "spoof_images")


def metadata(facts: ModelFacts, run: RunFolder | None, is_int8: bool) -> dict[str, str]:
    notes = caveats(run, facts.marks, facts.has_guard)
    if is_int8:
        notes.append("The rates are the float model's. Measure this file with fld evaluate.")
    about_file = {
        "format": str(FORMAT),
        "fld_version": fld.__version__,
        "polarity": "higher is live: accept when score >= threshold; NaN is a refusal, and is never accepted",
        "input": "pixels: uint8 grey, (images, height, width), at the sensor's size",
        "precision": "int8" if is_int8 else "float32",
        "trained_on": "synthetic prints" if "synthetic" in facts.marks else "real prints",
        "caveats": json.dumps(notes),
    }
    return facts.as_metadata() | about_file | (_about_run(run) if run else {})


def _about_run(run: RunFolder) -> dict[str, str]:
    rates = {}
    for split in ("val", "test"):
        if figures := run.metrics[split]:
            intervals = {name: bounds for name, bounds in figures["intervals"].items() if name in _RATES}
            rates[split] = {name: rate for name, rate in figures.items() if name in _RATES} | {"intervals": intervals}
    return {"run_id": run.job.id, "sensor": run.job.sensor, "rates": json.dumps(rates)}
