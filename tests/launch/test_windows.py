"""What differs on Windows, as far as it can be shown elsewhere."""

from pathlib import Path
from types import SimpleNamespace

import fld
from fld import console
from tests.helpers import run_fld, runs_in


def test_a_table_that_is_open_in_a_spreadsheet_costs_no_result(tiny, tmp_path, monkeypatch):
    replace = Path.replace

    def refuse_open_files(path, target):
        if target.name in ("history.csv", "results.csv"):
            raise PermissionError(13, "in use by another process")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", refuse_open_files)
    result = run_fld("train", *tiny, f"out={tmp_path}")
    assert result.status == 0 and "results.csv is open in another program" in result.err
    assert runs_in(tmp_path)[0].status == "finished" and (tmp_path / "report.html").exists()


def test_commands_are_quoted_for_cmd(monkeypatch):
    monkeypatch.setattr(console, "os", SimpleNamespace(name="nt"))
    words = ["python", "lr=0.1,0.2", r"out='C:\my runs'", "epochs=3"]
    assert console.command_text(words) == r"""python "lr=0.1,0.2" "out='C:\my runs'" epochs=3"""


def test_a_star_that_the_shell_left_names_the_run(trained):
    assert fld.load(trained.path.parent / "effb0_se-*").threshold == trained.metrics["threshold"]
