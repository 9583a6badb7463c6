import pytest

from fld.launch.request import Request
from tests.helpers import launch, run_fld


@pytest.mark.parametrize(
    ("overrides", "said"),
    [
        (["epoch=3"], "no job uses epoch; did you mean epochs?"),
        (["+colour=red"], "no job uses colour"),
        (["data.root=/somewhere"], "no job uses data.root with data=synthetic: add data=folder"),
        (["+data.root=/somewhere"], "no job uses data.root"),
        (["split.material=latex"], "no job uses split.material with split=official"),
        (["model=native_patch", "pool=max"], "no job uses pool"),
        (["model=native_patch", "image_size=128"], "no job uses image_size"),
        (["model=resnet"], "there is no model=resnet; choose from densenet121"),
        (["sweep=pool"], "there is no sweep=pool; choose from attention"),
        (["pool=max,avg"], "add -m"),
        (["epochs"], "KEY=VALUE"),
        (["epochs=0"], "epochs must be a whole number of at least 1"),
        (["lr=fast"], "lr must be a positive number"),
        (["augment=no"], "augment must be true or false"),
        (["split=random_80_20", "threshold=eer"], "needs live validation images"),
        (["init=/nowhere"], "does not exist"),
        (["-m", "seed=range(100000000)"], "more than the limit"),
    ],
)
def test_mistakes_get_a_short_error_and_write_nothing(tmp_path, overrides, said):
    result = run_fld("train", *overrides, f"out={tmp_path}/out")
    assert result.status == 1
    assert said in result.err.splitlines()[-1]
    assert not (tmp_path / "out").exists()


def test_a_key_need_only_apply_to_some_jobs():
    jobs = Request("train", ["-m", "split=official,kfold", "split.folds=3"]).jobs()
    assert [job.values["split"].get("folds") for job in jobs] == [None, 3]


def test_the_command_line_beats_a_ready_sweep():
    jobs = Request("train", ["-m", "sweep=lr_dropout", "model=effb0_se", "lr=0.5"]).jobs()
    assert [(job.choices["model"], job.values["lr"], job.values["dropout"]) for job in jobs] == [
        ("effb0_se", 0.5, dropout) for dropout in (0.1, 0.2, 0.3)
    ]


def test_cfg_prints_the_settings():
    assert "epochs: 20" in run_fld("train", "model=resnet50", "--cfg", "job").out


def test_users_add_a_model_and_a_data_set_from_their_own_folder(prints, tmp_path):
    for group in ("model", "data"):
        (tmp_path / group).mkdir()
    (tmp_path / "model/mine.yaml").write_text(
        "# @package _global_\ndefaults: [timm, _self_]\nmodel: {name: test_resnet}\nepochs: 1\npretrained: false\n"
    )
    (tmp_path / "data/lab.yaml").write_text(f"defaults: [folder, _self_]\nroot: {prints}\nsensor: Beta\n")
    (run,) = launch(
        "train", tmp_path / "out", "--config-dir", tmp_path, "model=mine", "data=lab", "image_size=32", "logger=csv"
    )
    assert (run.config["model"]["name"], len(run.history()), set(run.samples().sensor)) == ("test_resnet", 1, {"Beta"})
