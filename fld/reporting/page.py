"""report.html: one file that opens offline."""

from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from fld.console import say
from fld.errors import InputError
from fld.outputs import Output
from fld.reporting import overview, tables
from fld.reporting.curves import GREY, lines_of, sections
from fld.reporting.grids import grids
from fld.reporting.published import beside_published
from fld.reporting.verdict import verdicts
from fld.reporting.wording import RATE_NAMES, percent, setting_label, threshold_text
from fld.runs.ranking import Ranking
from fld.runs.results import marks_of

MARKS = {
    "synthetic": "Synthetic prints: these figures say nothing about real fingers.",
    "fingers shared": "The same fingers are in training and test, so errors look lower than on new fingers.",
    "fingers possibly shared": "No subject ids group the images, so the same fingers may be in training and test.",
    "ids recur in test": "Training and test share ids. If those are different fingers, set data.ids_restart=true.",
    "training images scored": "Some of the scored images were in the model's training set.",
    "debug": "A debug run: it shows that the code works, and its figures mean nothing.",
    "failed images": "Some images could not be read or show no finger. They count as rejected, which flatters APCER.",
    "lenient threshold": "Calibration lowered the threshold so far that markedly more of the first run's spoofs pass.",
}


def mark_text(mark: str) -> str:
    return MARKS.get(mark, f"Marked: {mark}.")


def render(template: str, **context: Any) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"percent": percent, "threshold": threshold_text, "label": setting_label}
    return environment.get_template(template).render(context)


def write_report(ranking: Ranking, output: Path, *, is_named: bool = False) -> list[Path]:
    """Also writes the table beside it, as .md and .tex, unless those are someone else's. Returns what it wrote."""
    page = Output(output, is_named=is_named)
    table = tables.setting_cells(ranking)
    texts = {".md": tables.markdown(table), ".tex": tables.latex(table)}
    page.write_text(_page(ranking, table, texts))
    written = [output]
    for suffix, text in texts.items():
        beside = output.with_suffix(suffix)
        try:
            Output(beside).write_text(f"{text}\n")
            written.append(beside)
        except InputError:
            say(f"Left {beside} alone, since it is not as fld wrote it. The table is at the end of {output.name}.")
    return written


def _page(ranking: Ranking, table: tables.Table, texts: dict[str, str]) -> str:
    lines, found = lines_of(ranking), verdicts(ranking)
    return render(
        "report.html",
        ranking=ranking,
        what_was_run=overview.what_was_run(ranking),
        on_what=overview.on_what(ranking),
        marks=[mark_text(mark) for mark in marks_of(ranking.runs)],
        verdicts=found,
        settings=_without_common_marks(table, ranking),
        jobs=_without_common_marks(tables.job_cells(ranking), ranking) if tables.has_seeds_or_folds(ranking) else [],
        rate_names=RATE_NAMES,
        rates=[(each.setting, overview.all_rates(each.setting)) for each in found if each.setting],
        published=beside_published(ranking),
        grids=grids(ranking),
        lines=lines,
        grey=GREY,
        sections=sections(ranking, lines),
        texts=texts,
        plotly=files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8"),
    )


def _without_common_marks(table: tables.Table, ranking: Ranking) -> tables.Table:
    """The page's banners already show marks that every job has."""
    marks = {"; ".join(marks_of(setting.runs)) for setting in ranking.settings}
    if len(marks) != 1 or "notes" not in table[0]:
        return table
    return tables.without_empty_columns(
        [row | {"notes": tables.Cell()} if row["notes"].text in marks else row for row in table]
    )
