import os
import shutil
import sys

import pytest
import yaml

from tests.helpers import QUICK, REPOSITORY, TINY, runs_in, spawn_fld
from tests.wandb_files import read_run


def test_the_main_sweep_leaves_three_runs_in_one_group_without_a_login(tmp_path):
    without_login = {name: value for name, value in os.environ.items() if name not in ("WANDB_MODE", "WANDB_API_KEY")}
    command = ["-m", "model=resnet50_dual", "pool=max,avg,stoch", *QUICK, "logger=wandb", "data.train_subjects=4"]
    result = spawn_fld("train", *command, cwd=tmp_path, env=without_login | {"NETRC": str(tmp_path / "none")})
    assert result.status == 0, result.err
    assert result.err.count("wandb sync") == 1
    assert "Device: " in result.err and "Warning" not in result.err

    runs = runs_in(tmp_path / "runs")
    logged = [read_run(run.path) for run in runs]
    assert len({run["id"] for run in logged}) == 3
    assert len({run["group"] for run in logged}) == 1 and logged[0]["group"].startswith("pool-")
    assert [run["name"] for run in logged] == ["pool=max", "pool=avg", "pool=stoch"]
    for run, seen, pool in zip(runs, logged, ["max", "avg", "stoch"], strict=True):
        assert (seen["config"]["model"], seen["config"]["pool"], seen["config"]["lr"]) == ("resnet50_dual", pool, 1e-4)
        assert seen["summary"]["test_ace"] == run.metrics["test"]["ace"]
        assert [row["val/loss"] for row in seen["history"] if "val/loss" in row] == pytest.approx(
            list(run.history().val_loss)
        )
        assert {key.split(".")[0] for key in seen["history"][-1]} >= {"roc_table", "det_table", "confusion_table"}
        assert seen["exit_code"] == 0
    shutil.rmtree(tmp_path / "runs")


def test_no_name_from_the_data_reaches_wandb(own_prints, tmp_path):
    root = tmp_path / "PLANTEDROOT"
    shutil.copytree(own_prints, root / "PLANTEDSENSOR")
    for file in list(root.rglob("*.png")):
        file.rename(file.with_name(f"PLANTEDSUBJECT{file.name}"))
    for folder in list(root.rglob("Latex")):
        folder.rename(folder.with_name("PLANTEDMATERIAL"))
    (root / "PLANTEDSENSOR/Testing/Live/PLANTEDSUBJECT8_9.png").touch()
    data = [
        "data=folder",
        f"data.root={root},{root}/PLANTEDSENSOR",
        "data.sensor=PLANTEDSENSOR",
        "skip_unreadable=true",
    ]
    split = ["split=cross_material", "split.material=PLANTEDMATERIAL,gelatin"]
    result = spawn_fld("train", "-m", *data, *split, *TINY, "logger=wandb", f"out={tmp_path}/out", cwd=root)
    assert result.status == 0, result.err
    assert "PLANTEDSUBJECT" in result.err

    files = [
        file
        for run in runs_in(tmp_path / "out")
        for file in run.path.glob("wandb/offline-run-*/**/*")
        if file.is_file()
    ]
    assert sum(file.suffix == ".wandb" for file in files) == 2  # both roots hold the same images
    assert [file for file in files if b"PLANTED" in file.read_bytes() or b"\x89PNG" in file.read_bytes()] == []


def test_the_command_that_an_agent_builds(tiny, tmp_path, monkeypatch):
    sweep = yaml.safe_load((REPOSITORY / "sweeps/agent/bayes.yaml").read_text())
    drawn = {
        name: space["values"][-1] if "values" in space else space["min"] * 1.5
        for name, space in sweep["parameters"].items()
    }
    macros = {
        "${env}": [],
        "${interpreter}": [sys.executable],
        "${program}": [sweep["program"]],
        "${args_no_hyphens}": [f"{name}={value}" for name, value in drawn.items()],
    }
    command = [word for entry in sweep["command"] for word in macros.get(entry, [entry])]
    assert command[:3] == [sys.executable, "-m", "fld.train"]
    (tmp_path / "drawn.yaml").write_text(
        yaml.dump({"wandb_version": 1} | {name: {"value": value} for name, value in drawn.items()})
    )
    agent = {"WANDB_SWEEP_ID": "sweep1", "WANDB_RUN_ID": "run1", "WANDB_SWEEP_PARAM_PATH": str(tmp_path / "drawn.yaml")}
    result = spawn_fld("train", *command[3:], *tiny, "logger=wandb", cwd=tmp_path, env=os.environ | agent)
    assert result.status == 0, result.err

    (run,) = runs_in(tmp_path / "runs")
    seen = read_run(run.path)
    assert (seen["id"], run.metrics["test"]) == ("run1", None)
    assert seen["summary"][sweep["metric"]["name"]] == run.metrics["val"]["ace"]
    assert {name: seen["config"][name] for name in drawn} == drawn
