import shutil
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

import fld
from fld.images.changes import HARSH, ORDINARY, WSQ
from fld.images.decoding import decode, read_bytes
from tests.helpers import launch, run_fld


def stressed(tmp_path, *arguments):
    result = run_fld("stress", *arguments, "-o", tmp_path / "stress.csv")
    assert result.status == 0, result.err
    return pd.read_csv(tmp_path / "stress.csv", index_col="change"), result


def test_rates_are_those_of_the_detector_on_the_changed_validation_images(trained, tmp_path):
    table, result = stressed(tmp_path, trained.path)
    assert list(table.index) == [name for name in ["unchanged", *ORDINARY, *HARSH] if name != WSQ or find_spec("wsq")]
    assert set(table.split) == {"val"} and table.guard.all() and "synthetic validation images" in result.out

    detector, samples = fld.load(trained.path), trained.samples().query("split == 'val'")
    for name in ("thicker ridges", "darkened"):
        scores = detector.score([(ORDINARY | HARSH)[name](decode(read_bytes(path)), None) for path in samples.path])
        is_accepted, row = scores >= detector.threshold, table.loc[name]
        expected = [(~is_accepted[samples.is_bonafide]).mean(), is_accepted[~samples.is_bonafide].mean()]
        assert [row.bpcer, row.apcer, row.refused] == pytest.approx([*expected, np.isnan(scores).mean()])
    assert table.refused["darkened"] == 1


def test_without_the_guard_the_unchanged_test_row_is_the_runs_own(trained, tmp_path, monkeypatch):
    monkeypatch.setattr("fld.inference.stressing.find_spec", lambda name: None)
    table, result = stressed(tmp_path, trained.path, "--test", "--no-guard")
    assert table.ace["unchanged"] == pytest.approx(trained.metrics["test"]["ace"])
    assert table.refused["darkened"] == 0 and not table.guard.any()
    assert WSQ not in table.index and "'wsq' extra" in result.err


def test_a_model_file_alone_takes_a_run_or_a_folder(trained, prints, tmp_path):
    model = shutil.copy(trained.path / "model.ckpt", tmp_path)
    assert "--run RUN" in run_fld("stress", model).err
    assert "add --test" in run_fld("stress", model, prints, "data.sensor=Alpha").err
    from_run, _ = stressed(tmp_path, model, "--run", trained.path, "--test", "--count", 2)
    from_folder, _ = stressed(tmp_path, model, prints, "data.sensor=Alpha", "--test", "--count", 2)
    assert from_run.equals(from_folder) and set(from_run.images) == {4}


def test_cross_validation_is_said_to_use_training_images_which_may_move(tiny, own_prints, tmp_path):
    (run,) = launch("train", tmp_path / "out", *tiny, f"data.root={own_prints}", "data.sensor=null", "cv=2", "epochs=1")
    moved = own_prints.rename(tmp_path / "moved")
    assert "--data-root" in run_fld("stress", run.path).err
    result = run_fld("stress", run.path, "--data-root", moved, "--count", 1)
    assert "TRAINED on these images" in result.out
    assert set(pd.read_csv(run.path / "stress.csv").split) == {"train"}
    assert "never replaced" in run_fld("stress", run.path, "-o", run.path / "scores.csv").err
