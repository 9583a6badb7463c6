import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from fld.launch.request import Request
from tests.helpers import launch, run_fld, runs_in

GLOBAL = "# @package _global_\n"


def save(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)


def jobs(*arguments, command="train"):
    return Request(command, list(map(str, arguments))).jobs()


def printed(*arguments):
    result = run_fld("train", *arguments, "--cfg", "job", "--resolve")
    assert result.status == 0, result.err
    return list(yaml.safe_load_all(result.out))


def test_a_runs_own_config_repeats_it_and_takes_overrides(tiny, tmp_path):
    (first,) = launch("train", tmp_path / "a", *tiny, "lr=0.01", "schedule=cosine")
    saved = ["--config-path", first.path, "--config-name", "config"]
    (again,) = launch("train", tmp_path / "b", *saved)
    assert again.identity == first.identity and again.scores().equals(first.scores())
    assert again.job.choices == first.job.choices

    (changed,) = jobs(*saved, "dropout=0.1", "monitor=eer", "pool=max", "logger=wandb")
    assert (changed.values["model"]["dropout"], changed.values["callbacks"]["best_epoch"]["monitor"]) == (0.1, "eer")
    assert changed.values["model"]["pool"]["_target_"].endswith("MaxPool") and list(changed.values["logger"]) == [
        "wandb"
    ]
    assert changed.values["out"] != first.config["out"]


def test_the_recorded_command_repeats_one_job_of_a_sweep(tiny, tmp_path):
    _, second = launch("train", tmp_path / "a", "-m", *tiny, "split=kfold", "split.folds=2", "epochs=1")
    (again,) = launch("train", tmp_path / "b", *shlex.split(second.job.repeat)[3:], "logger=csv")
    assert again.identity == second.identity


def test_a_primary_config_of_your_own(tmp_path):
    save(tmp_path, "mine.yaml", "defaults: [train, _self_, {override model: resnet34}]\nlr: 0.5\n")
    for flag in ("--config-dir", "--config-path"):
        (job,) = jobs(flag, tmp_path, "--config-name", "mine")
        assert (job.choices["model"], job.values["lr"]) == ("resnet34", 0.5)
    save(tmp_path, "bare.yaml", "lr: 0.5\n")
    assert "defaults: [train, _self_]" in run_fld("train", "-cd", tmp_path, "-cn", "bare").err
    assert "holds no train.yaml" in run_fld("train", "--config-path", tmp_path).err


@pytest.mark.parametrize("key", ["hydra.run.dir", "hydra.sweep.dir"])
def test_hydras_output_folders_are_out(tmp_path, key):
    assert jobs(f"{key}={tmp_path}/a")[0].values["out"] == f"{tmp_path}/a"
    save(tmp_path, "experiment/x.yaml", GLOBAL + yaml.dump({"hydra": {key.split(".")[1]: {"dir": "/b"}}}))
    assert jobs("-cd", tmp_path, "+experiment=x")[0].values["out"] == "/b"


def test_cfg_prints_exactly_what_runs(tiny, tmp_path):
    (parent,) = launch("train", tmp_path / "parent", *tiny, "pool=max")
    save(tmp_path, "experiment/x.yaml", GLOBAL + "defaults: [{override /loss: focal}]\nepochs: 1\n")
    save(tmp_path, "sweeps/two.yaml", "hydra: {sweeper: {params: {lr: '0.1,0.2'}}}\n")
    job = ["-cd", tmp_path, "+experiment=x", "sweep=two", f"init={parent.path}/model.ckpt", *tiny[:4], "logger=csv"]
    shown = printed(*job, f"out={tmp_path}/out")
    runs = launch("train", tmp_path / "out", *job)
    assert shown == [{key: run.config[key] for key in run.config if key not in ("job", "environment")} for run in runs]
    assert [(each["lr"], each["model"]["name"], each["epochs"]) for each in shown] == [
        (lr, "test_resnet", 1) for lr in (0.1, 0.2)
    ]


@pytest.mark.parametrize(("folder", "header"), [("sweep", ""), ("sweep", GLOBAL), ("sweeps", "")])
def test_a_sweep_file_of_your_own(tmp_path, folder, header):
    name = f"own_{folder}_{len(header)}"
    save(
        tmp_path,
        f"{folder}/{name}.yaml",
        header + "hydra:\n  sweeper:\n    params:\n      lr: 0.1,0.2\n      epochs: 3\n",
    )
    found = jobs("-cd", tmp_path, f"sweep={name}")
    assert [(job.values["lr"], job.values["epochs"]) for job in found] == [(0.1, 3), (0.2, 3)]


def test_glob_and_hydras_interpolations():
    assert len(jobs("-m", "classifier=glob(*)", command="probe")) == 11
    assert [job.choices["pool"] for job in jobs("-m", "pool=glob(*,exclude=max)")] == ["avg", "stoch"]
    assert jobs("data=folder", "data.root=${hydra:runtime.cwd}/a")[0].values["data"]["root"] == f"{Path.cwd()}/a"


def test_tab_completion():
    script = Path(sys.executable).with_name("fld")
    assert run_fld("train", "-sc", "install=bash").out.rstrip().endswith("-F hydra_bash_completion fld")
    for line, expected in {"fld tr": ["train"], "fld train loss=": ["loss=bce", "loss=focal"]}.items():
        program = [script] if script.exists() else [sys.executable, "-m", "fld"]
        answer = subprocess.check_output(
            [*program, "-sc", "query=bash"], env=os.environ | {"COMP_LINE": line}, text=True
        )
        assert answer.split() == expected


def test_choosing_an_augmentation_turns_it_on_for_the_default_model():
    def augmentation(*overrides):
        values = jobs(*overrides)[0].values
        return values["augment"] and values["augmentation"]["_target_"].rpartition(".")[2]

    assert [augmentation(), augmentation("augment=true"), augmentation("augmentation=shade")] == [
        False,
        "RotateAndScale",
        "TurnAndShade",
    ]


def test_an_experiment_gives_way_to_debug_and_to_the_command_line(tmp_path):
    save(tmp_path, "experiment/x.yaml", GLOBAL + "epochs: 99\nlr: 0.5\nwidth: 3\nbatch_size: ${width}\n")
    values = jobs("-cd", tmp_path, "+experiment=x", "debug=profile", "lr=0.1", "width=5")[0].values
    assert (values["epochs"], values["lr"], values["batch_size"]) == (1, 0.1, 5)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("lr: 0.1\n", "must start with `# @package _global_`"),
        (GLOBAL + "epoch: 3\n", "no job uses epoch; did you mean epochs?"),
        (GLOBAL + "split: {val_shar: 0.3}\n", "did you mean split.val_share?"),
        (GLOBAL + "augmentation: {degrees: 5}\n", "add augment=true"),
        (GLOBAL + "trainer: {max_epochs: 3}\n", "use epochs"),
        (GLOBAL + "schedule: one_cycle\n", "override /schedule: NAME"),
        (GLOBAL + "hydra: {job: {chdir: true}}\n", "hydra.job.chdir would have no effect"),
    ],
)
def test_a_key_in_a_file_has_an_effect_or_is_an_error(tmp_path, text, said):
    save(tmp_path, "experiment/x.yaml", text)
    result = run_fld("train", "-cd", tmp_path, "+experiment=x", f"out={tmp_path}/out")
    assert result.status == 1 and said in result.err.splitlines()[-1]
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("overrides", "said"),
    [
        (["hydra/sweeper=optuna"], "search=optuna"),
        (["hydra.job.name=x"], "would have no effect"),
        (["loss=null"], "loss cannot be left out: choose from bce, focal"),
        (["~lr"], "lr must be a positive number"),
        (["--resolve"], "only with --cfg"),
        (["+trainer.callbacks=[]"], "+callbacks.NAME._target_"),
        (["+trainer.logger=false"], "use logger=NAME"),
        (["epochs=1", "+trainer.max_epochs=3"], "use epochs"),
        (["+trainer.fast_dev_run=true"], "debug=smoke"),
        (["trainer.max_steps=3"], "type +trainer.max_steps"),
        (["trainer.strategy=fsdp"], "trainer.strategy must be auto or ddp"),
        (["augment=false", "augmentation=shade"], "add augment=true"),
        (["logger=csv", "wandb.project=x"], "no job uses wandb.project"),
        (["pruner.min_resource=3"], "add prune=true"),
        (["cv=3", "split.val_share=0.3"], "add cv=null"),
        (["split=random_80_20", "patience=3"], "patience needs validation images"),
        (["pretrained=nowhere.pth"], "there is no file nowhere.pth"),
        (["lr=interval(0.1,0.2)"], "search=optuna"),
        (["-m", "logger=csv,wandb"], "cannot be swept"),
        (["+experiment=none"], "--config-dir"),
    ],
)
def test_what_would_have_no_effect_is_refused(tmp_path, overrides, said):
    result = run_fld("train", *overrides, f"out={tmp_path}/out")
    assert result.status == 1 and said in result.err.splitlines()[-1]
    assert not (tmp_path / "out").exists()


def test_an_optional_group_can_be_null(tiny, tmp_path):
    (run,) = launch("train", tmp_path, *tiny, "logger=null", "launcher=null", "~sweep", "epochs=1")
    assert not (run.path / "csv").exists()


def test_a_probe_refuses_a_training_recipe():
    assert "belongs to fld.train" in run_fld("probe", "model=effb0_se", "epochs=3").err


def test_a_path_that_looks_like_an_interpolation(own_prints, tiny, tmp_path):
    root = own_prints.rename(tmp_path / "x${y}")
    (first,) = launch("train", tmp_path / "a", *tiny, f"data.root={root}", "data.sensor=null")
    assert first.config["data"]["root"] == str(root)
    for command in (["-cp", first.path, "-cn", "config"], shlex.split(first.job.repeat)[3:]):
        assert run_fld("train", *command, f"out={tmp_path}/a").status == 0
        assert len(runs_in(tmp_path / "a")) == 1
