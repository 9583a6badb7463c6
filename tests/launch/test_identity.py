"""A run is known by its resolved settings and its images' content."""

import os
import shutil
import threading

import numpy as np
import pytest

from fld.errors import InputError
from fld.outputs import Output
from tests.helpers import TINY, launch, run_fld, runs_in


def test_a_launch_opens_with_how_it_read_the_data(tiny, prints, tmp_path):
    left_out, *lines = run_fld("train", *tiny, "split=subject", "test=false", f"out={tmp_path}").err.splitlines()
    counts = runs_in(tmp_path)[0].samples().groupby(["split", "is_bonafide"]).size()
    assert "sensor Alpha at 500 dpi" in lines[0] and f"{counts.sum()} images" in lines[0]
    assert lines[1].split()[:3] == ["train", str(counts["train", True]), "live"]
    assert any(str(prints) in line and "Subject" in line for line in lines[:5])
    assert f"Left {66 - counts.sum()} test images out" in left_out


def test_a_moved_project_continues_evaluates_and_explains(own_prints, tmp_path):
    project = tmp_path / "before"
    shutil.move(own_prints, project / "data")
    (run,) = launch("train", project / "out", "data=folder", f"data.root={project}/data", *TINY)
    project = project.rename(tmp_path / "after")

    again = run_fld("train", "data=folder", f"data.root={project}/data", *TINY, f"out={project}/out")
    assert "1 already finished" in again.err
    (moved,) = runs_in(project / "out")
    assert moved.path.name == run.path.name
    assert run_fld("explain", moved.path, "--count", 1).status == 0
    expected = moved.scores().query("split == 'test'").score
    assert np.allclose(
        launch("evaluate", tmp_path / "a", f"run={moved.path}", "logger=csv")[0].scores().score, expected
    )

    (project / "data").rename(tmp_path / "elsewhere")
    assert run_fld("evaluate", f"run={moved.path}", f"out={tmp_path}/b").status == 1
    (found,) = launch("evaluate", tmp_path / "c", f"run={moved.path}", f"data.root={tmp_path}/elsewhere", "logger=csv")
    assert np.allclose(found.scores().score, expected)


def test_an_edited_model_file_is_another_setting_and_another_name_is_not(tiny, tmp_path):
    (tmp_path / "model").mkdir()
    for name, decay in (("mine", 0.0), ("mine", 0.5), ("renamed", 0.5)):
        recipe = f"# @package _global_\ndefaults: [timm, _self_]\noptimizer: {{weight_decay: {decay}}}\n"
        (tmp_path / f"model/{name}.yaml").write_text(recipe)
        runs = launch("train", tmp_path / "out", "--config-dir", tmp_path, *tiny, f"model={name}", "epochs=1")
    assert len(runs) == len({run.setting for run in runs}) == 2


def test_an_input_or_a_runs_file_is_never_replaced_by_any_spelling(trained, tmp_path):
    (tmp_path / "list.txt").write_text("mine")
    (tmp_path / "link").symlink_to(tmp_path)
    (tmp_path / "run").symlink_to(trained.path)
    os.link(tmp_path / "list.txt", tmp_path / "hard.txt")
    for name in (
        "list.txt",
        "link/list.txt",
        "link/link/../" + tmp_path.name + "/list.txt",
        "hard.txt",
        "run/scores.csv",
    ):
        with pytest.raises(InputError, match="never replaced"):
            Output(tmp_path / name, is_named=True, inputs=[tmp_path / "list.txt"])


def test_an_unnamed_file_is_replaced_only_while_it_is_as_fld_wrote_it(tmp_path):
    file = tmp_path / "report.md"
    for text in ("first", "second"):
        Output(file).write_text(text)
    assert file.read_text() == "second"
    file.write_text("edited")
    with pytest.raises(InputError, match="not as fld wrote it"):
        Output(file)
    Output(file, is_named=True).write_text("asked for")
    assert file.read_text() == "asked for"


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=Output(pipe, is_named=True).write_text, args=["text"]).start()
    assert pipe.read_text() == "text" and pipe.is_fifo()


def test_a_users_results_csv_stops_the_launch_before_it_trains(tiny, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    assert "results.csv is not as fld wrote it" in run_fld("train", *tiny, f"out={tmp_path}").err
    assert (tmp_path / "results.csv").read_text() == "mine" and not runs_in(tmp_path)
