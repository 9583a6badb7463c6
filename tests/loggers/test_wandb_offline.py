import os
import sys
from pathlib import Path
from statistics import mean

import pytest
import yaml

import fld
from tests.helpers import REPOSITORY, launch, run_fld, runs_in
from tests.wandb_files import read_run


def test_a_sweep_leaves_three_runs_in_one_group_without_a_login(server, tiny, monkeypatch, tmp_path, capfd):
    monkeypatch.delenv("WANDB_API_KEY")
    command = ["-m", *tiny, "model.pool_stem=true", "pool=max,avg,stoch", "logger=wandb"]
    result = run_fld("train", *command, "epochs=1", f"out={tmp_path}/out")
    assert result.status == 0, result.err
    assert result.err.count("W&B") == 1 and "wandb sync" in result.err
    assert "wandb" not in capfd.readouterr().err and server.received == []

    runs = runs_in(tmp_path / "out")
    logged = [read_run(run.path) for run in runs]
    assert len({run["id"] for run in logged}) == 3
    assert len({run["group"] for run in logged}) == 1 and logged[0]["group"].startswith("pool-")
    assert [run["name"] for run in logged] == ["pool=max", "pool=avg", "pool=stoch"]
    for run, seen, pool in zip(runs, logged, ["max", "avg", "stoch"], strict=True):
        assert (seen["config"]["model"], seen["config"]["pool"], seen["config"]["lr"]) == ("timm", pool, 1e-4)
        assert (seen["summary"]["test_ace"], seen["exit_code"]) == (run.metrics["test"]["ace"], 0)


def test_steps_epochs_and_final_figures_have_their_own_names_and_axes(tiny, tmp_path):
    (run,) = launch("train", tmp_path, *tiny, "logger=wandb", "trainer.log_every_n_steps=1", "lr=0.002")
    seen = read_run(run.path)

    def column(name):
        return [row[name] for row in seen["history"] if name in row]

    assert column("val_by_epoch/loss") == pytest.approx(list(run.history().val_loss))
    assert [row["epoch"] for row in seen["history"] if "train/loss" in row] == [1, 2]
    assert seen["summary"]["val_ace"] == run.metrics["val"]["ace"] and column("val_ace") == column("val/ace") == []
    assert column("lr") == pytest.approx([0.002] * len(column("train/step_loss"))) and len(column("lr")) > 2
    assert min(column("train/images_per_second")) > 0 and 0.05 < column("machine/memory_gb")[0] < 50
    assert [seen["axes"][name] for name in ("val_by_epoch/ace", "train/loss", "lr")] == ["epoch"] * 2 + [
        "trainer/global_step"
    ]
    assert seen["summary"]["chosen_epoch"] == run.metrics["epoch"]

    charts = {path.name.partition("_table")[0]: path for path in run.path.glob("wandb/*/files/media/table/*")}
    assert set(charts) == {"roc", "det", "confusion", "apcer_per_material"}
    bars = yaml.safe_load(charts["apcer_per_material"].read_text())["data"]
    assert dict(bars) == run.metrics["test"]["apcer_per_material"]
    assert seen["artifacts"] == []


def test_folds_share_their_job_s_run(tiny, tmp_path):
    (run,) = launch("train", tmp_path, *tiny, "logger=wandb", "cv=2")
    seen = read_run(run.path)
    assert [row["fold2/epoch"] for row in seen["history"] if "fold2/val_by_epoch/ace" in row] == [1, 2]
    assert seen["axes"]["fold2/val_by_epoch/ace"] == "fold2/epoch"
    pooled = {row["epoch"]: row["val_by_epoch/loss"] for row in seen["history"] if "val_by_epoch/loss" in row}
    assert pooled == pytest.approx(dict(enumerate(run.history().val_loss, start=1)))


def test_the_model_is_an_artifact_on_request_and_holds_nothing_of_the_images(tiny, tmp_path):
    (run,) = launch("train", tmp_path, *tiny, "logger=wandb", "wandb.log_model=true")
    (file,) = map(Path, read_run(run.path)["artifacts"])
    digest = run.samples().query("split == 'train'").pixel_digest.iloc[0].encode()
    assert digest in (run.path / "model.ckpt").read_bytes() and digest not in file.read_bytes()
    (copy := tmp_path / "model.ckpt").write_bytes(file.read_bytes())
    assert fld.load(copy).threshold == run.metrics["threshold"]


def test_a_group_s_name_fits_however_many_keys_are_swept(tiny, tmp_path):
    key = "callbacks.extra." + "long" * 40
    extra = ["+callbacks.extra._target_=tests.loggers.own_loggers.Extra", f"+{key}=1,2"]
    runs = launch("train", tmp_path, "-m", *tiny, *extra, "epochs=1", "logger=wandb")
    (group,) = {read_run(run.path)["group"] for run in runs}
    assert len(group) == 128


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("wandb.group=" + "g" * 129, "128 characters"),
        ("wandb.project=a/b", "wandb.project cannot hold"),
        ("wandb.tags=['']", "1 to 64 characters"),
        ("wandb.log_model=all", "true or false"),
        ("+wandb.save_code=true", "wandb.save_code would have no effect"),
    ],
)
def test_what_wandb_would_refuse_is_refused_before_training(tiny, tmp_path, setting, message):
    result = run_fld("train", *tiny, "logger=wandb", setting, f"out={tmp_path}/out")
    assert result.status == 1 and message in result.err
    assert not (tmp_path / "out").exists()


@pytest.fixture
def agent(new_session, tmp_path, monkeypatch):
    """The arguments and variables that an agent makes of sweeps/agent/bayes.yaml, and the values that it drew."""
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
    assert command[:3] == [sys.executable, "-m", "fld.train"] and sweep["metric"]["name"] == "val_ace"
    values = {name: {"value": value} for name, value in drawn.items()}
    (tmp_path / "drawn.yaml").write_text(yaml.dump({"wandb_version": 1} | values))
    monkeypatch.setenv("WANDB_SWEEP_ID", "sweep1")
    monkeypatch.setenv("WANDB_RUN_ID", "run1")
    monkeypatch.setenv("WANDB_SWEEP_PARAM_PATH", str(tmp_path / "drawn.yaml"))
    return command[3:], drawn


def test_a_lone_job_is_its_agent_s_run(agent, tiny, tmp_path):
    arguments, drawn = agent
    (run,) = launch("train", tmp_path / "out", *arguments, *tiny, "logger=wandb")
    seen = read_run(run.path)
    assert (seen["id"], seen["sweep"], run.metrics["test"]) == ("run1", "sweep1", None)
    assert seen["summary"]["val_ace"] == run.metrics["val"]["ace"]
    assert seen["history"][-1]["val_ace"] == run.metrics["val"]["ace"]
    assert {name: seen["config"][name] for name in drawn} == drawn


@pytest.mark.parametrize("swept", ["seed=0,1", "lr=0.001,1e30"])
def test_an_agent_gets_the_mean_of_several_jobs_unless_one_fails(agent, tiny, tmp_path, swept):
    run_fld("train", "-m", *agent[0], *tiny, swept, "logger=wandb", f"out={tmp_path}/out")
    runs = runs_in(tmp_path / "out")
    jobs, whole = [read_run(run.path) for run in runs], read_run(next(tmp_path.glob("out/agent-*")))
    assert len({seen["id"] for seen in [*jobs, whole]}) == 3 and [seen["sweep"] for seen in jobs] == ["", ""]
    assert (whole["id"], whole["sweep"], os.environ["WANDB_RUN_ID"]) == ("run1", "sweep1", "run1")
    if swept.startswith("seed"):
        assert whole["summary"]["val_loss"] == pytest.approx(mean(run.metrics["val"]["loss"] for run in runs))
        assert whole["summary"]["val_ace"] == pytest.approx(mean(run.metrics["val"]["ace"] for run in runs))
    else:
        assert "val_ace" not in whole["summary"] and whole["exit_code"] == 1


def test_a_pruned_job_says_so_and_has_no_final_figures(tiny, tmp_path):
    always = ["pruner._target_=optuna.pruners.ThresholdPruner", "+pruner.upper=-1"]
    pruning = ["prune=true", *always, "~pruner.min_resource", "~pruner.reduction_factor"]
    pruned, _ = launch("train", tmp_path, "-m", *tiny, "lr=0.01,0.001", *pruning, "logger=wandb")
    seen = read_run(pruned.path)
    assert (pruned.status, seen["summary"]["pruned"], seen["exit_code"]) == ("pruned", True, 0)
    assert "val_ace" not in seen["summary"]


def test_probes_and_evaluations_are_logged_too(tiny, trained, tmp_path):
    (probe,) = launch("probe", tmp_path / "probe", *tiny[:4], "classifier=lbp", "logger=wandb")
    (evaluation,) = launch("evaluate", tmp_path / "evaluate", f"run={trained.path}", "logger=wandb")
    for run in (probe, evaluation):
        assert read_run(run.path)["summary"]["test_ace"] == run.metrics["test"]["ace"]
    assert str(trained.path.parent) not in str(read_run(evaluation.path))
