"""Build one HTML report over launches, with its table as Markdown and LaTeX beside it."""

import argparse
import sys
from pathlib import Path

from fld.errors import InputError, listing, short_errors


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("fld report", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="launches, single runs, or a folder of launches")
    parser.add_argument("--output", "-o", type=Path, help="default: report.html in the folder, or here for several")
    arguments = parser.parse_intermixed_args(argv)
    with short_errors():
        from fld.reporting.page import write_report
        from fld.reporting.summary import console_summary
        from fld.runs.folder import RunFolder
        from fld.runs.ranking import Ranking

        runs: dict[Path, RunFolder] = {}
        for folder in arguments.folders:
            if not (found := RunFolder.all_in(folder)):
                raise InputError(f"{folder} holds no runs")
            runs |= {run.path.resolve(): run for run in found}
        output = arguments.output or (arguments.folders[0] if len(arguments.folders) == 1 else Path()) / "report.html"
        if output.suffix != ".html":
            raise InputError(f"--output must end in .html, not {output.name}")
        ranking = Ranking(list(runs.values()))
        written = write_report(ranking, output, is_named=bool(arguments.output))
        print(f"{console_summary(ranking)}\n\nWrote {listing(written)}")


if __name__ == "__main__":
    main(sys.argv[1:])
