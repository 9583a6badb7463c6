"""Count a data set's images, and look for unreadable files, copies, shared subjects and shortcuts."""

import sys
from pathlib import Path
from typing import Any

from fld.errors import InputError, short_errors
from fld.launch.information import show_information
from fld.launch.request import Request

_DETAILS_SHOWN = 10


def main(argv: list[str]) -> None:
    with short_errors():
        request = Request("audit", argv)
        if not show_information(request):
            job, *more = request.jobs()
            if more:
                raise InputError("an audit covers every sensor of one data set, so it takes no sweep")
            _audit(job.values)


def _audit(settings: dict[str, Any]) -> None:
    import pandas as pd
    from tabulate import tabulate

    from fld.images.cache import ArrayCache
    from fld.launch.checks import check_settings
    from fld.outputs import Output
    from fld.samples.loading import COLUMNS, any_synthetic
    from fld.samples.selection import Selector

    data, out = settings["data"], Path(str(settings["out"])).expanduser()
    check_settings({"data": data, "cache": settings["cache"]})
    inputs = [Path(str(data["file"])).expanduser()] if data.get("file") else []
    samples_file, findings_file = (Output(out / name, inputs=inputs) for name in ("samples.csv", "findings.csv"))
    selector = Selector(ArrayCache(settings["cache"]["gigabytes"]))
    samples = selector.scan(data)
    if data["sensor"] not in (None, "each"):
        samples = samples[samples.sensor.isin(selector.sensors(data))]
    samples_file.write_csv(samples[COLUMNS])

    kinds = samples.assign(label=samples.is_bonafide.map({True: "live", False: "spoof"}), material=samples.attack_type)
    counts = kinds.groupby(["sensor", "split", "label", "material"]).subject.agg(
        images="size", subjects=lambda ids: ids[ids != ""].nunique()
    )
    print(tabulate(counts.reset_index(), "keys", showindex=False))
    print(f"\n{len(samples)} {'synthetic ' * any_synthetic(samples.path)}images\n", flush=True)

    from fld.auditing.findings import audit

    findings = audit(selector.store.inspect(samples), selector.store, data, samples.attrs.get("notes", []))
    for finding in findings:
        lines = finding.details[:_DETAILS_SHOWN]
        if hidden := len(finding.details) - len(lines):
            lines.append(f"and {hidden} more")
        print(f"{finding.severity}: {finding.text}", *lines, sep="\n  ")
    rows = [(finding.severity, finding.text, detail) for finding in findings for detail in finding.details or [""]]
    findings_file.write_csv(pd.DataFrame(rows, columns=["severity", "finding", "detail"]))
    print(f"{'' if findings else 'No findings.'}\nWrote samples.csv and findings.csv to {out}")
    selector.store.cache.prune()


if __name__ == "__main__":
    main(sys.argv[1:])
