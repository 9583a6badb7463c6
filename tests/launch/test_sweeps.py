import shutil
from itertools import product

import pytest

from fld.launch.request import Request
from tests.helpers import QUICK, REPOSITORY, TINY, results, run_fld

RESNETS = ["resnet34", "resnet34_dual", "resnet50", "resnet50_dual"]
SENSORS = ["Alpha", "Beta"]
SMALL_NETWORK = [*QUICK, "model.name=test_resnet"]
# The sweep's swept columns, and the overrides that shrink it.
SWEEPS = {
    "sensors": ({"data.sensor": SENSORS}, QUICK),
    "splits": ({"split": ["random_70_15_15", "random_70_20_10"], "data.sensor": SENSORS}, QUICK),
    "attention": ({"model": RESNETS}, QUICK),
    "pooling": ({"pool": ["max", "avg", "stoch"]}, SMALL_NETWORK),
    "lr_dropout": ({"lr": [0.01, 0.001, 0.0001], "dropout": [0.1, 0.2, 0.3]}, SMALL_NETWORK),
    "optimizers": (
        {"model": RESNETS, "optimizer": ["gd", "sgd", "adam"], "lr": [0.1, 0.01, 0.001, 0.0001]},
        SMALL_NETWORK,
    ),
    "augmentation": ({"augment": [False, True]}, SMALL_NETWORK),
    "train_ratio": ({"split.test_share": [0.5, 0.4, 0.3, 0.2, 0.1]}, SMALL_NETWORK),
    "backbones": (
        {"model": ["vgg19", "densenet121", "inception_v3", "xception", "resnet50", "resnet50_dual"]},
        SMALL_NETWORK,
    ),
    "cross_material": ({"split.material": ["ecoflex", "gelatin", "latex", "wood_glue"]}, TINY),
    "cross_sensor": ({"data.sensor": SENSORS}, TINY),
}
# On one small backbone these models equal an earlier one, and a job runs only once.
SAME_WHEN_SHRUNK = {
    "optimizers": ["resnet50", "resnet50_dual"],
    "backbones": ["densenet121", "inception_v3", "xception", "resnet50"],
}


def test_every_ready_sweep_is_tested():
    assert {file.stem for file in (REPOSITORY / "sweeps").glob("*.yaml")} == {*SWEEPS, "classifiers"}


@pytest.mark.parametrize("name", SWEEPS)
def test_ready_sweep(tmp_path, name):
    columns, overrides = SWEEPS[name]
    data = ["data.train_subjects=7", "data.test_subjects=3", "data.size=[96,96]"]
    result = run_fld("train", "-m", f"sweep={name}", *data, *overrides, "epochs=1", f"out={tmp_path}/out")
    assert result.status == 0, result.err
    table, page = results(tmp_path / "out"), (tmp_path / "out/report.html").read_text()
    expected = list(product(*columns.values()))
    if name in SAME_WHEN_SHRUNK:
        jobs = Request("train", [f"sweep={name}"]).jobs()
        assert [tuple((job.values | job.choices)[key] for key in columns) for job in jobs] == expected
        expected = [row for row in expected if row[0] not in SAME_WHEN_SHRUNK[name]]
    assert list(table[list(columns)].itertuples(index=False, name=None)) == expected
    assert (table.status == "finished").all() and table.test_ace.between(0, 1).all()
    assert ("mean of 2 sensors" in result.out) == ("mean of 2 sensors" in page) == ("data.sensor" in columns)
    assert ("Across sensors" in page, "Across materials" in page) == (name == "cross_sensor", name == "cross_material")
    assert ("Validation picked lr" in page) == (name == "optimizers")
    shutil.rmtree(tmp_path / "out")


def test_kfold_runs_each_fold_and_their_mean(tiny, tmp_path):
    result = run_fld("train", *tiny, "split=kfold", "split.folds=3", f"out={tmp_path}")
    assert results(tmp_path)["split.fold"].tolist() == [0, 1, 2]
    assert "mean of 3 folds" in result.out
