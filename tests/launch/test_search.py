import pytest

from tests.helpers import killed_once, launch, results, run_fld, runs_in

SPACE = ["search=optuna", "lr=tag(log,interval(1e-4,1e-1))", "pool=choice(max,avg)", "epochs=range(1,3)"]


def test_a_killed_search_continues_without_repeating_a_trial_or_reading_the_test_set(own_prints, tiny, tmp_path):
    for file in own_prints.glob("Testing/**/*.png"):
        file.write_bytes(b"never read")
    job = [
        *tiny,
        f"data.root={own_prints}",
        "data.sensor=null",
        *SPACE,
        "search.trials=6",
        "search.sampler.n_startup_trials=2",
    ]
    killed_once("*lr-*/.lock", tmp_path / "first", *job)
    launch("train", tmp_path / "first", *job, "search.trials=3")
    before = {run.path: (run.path / "metrics.json").stat().st_mtime_ns for run in runs_in(tmp_path / "first")}
    runs = launch("train", tmp_path / "first", *job)
    assert len(before) == 3 and all((path / "metrics.json").stat().st_mtime_ns == time for path, time in before.items())

    table = results(tmp_path / "first")
    assert [run.job.trial for run in runs] == list(range(6)) and table.lr.nunique() == 6
    assert table.lr.between(1e-4, 1e-1).all() and set(table.pool) <= {"max", "avg"} and set(table.epochs) <= {1, 2}
    assert table.test_ace.isna().all() and table.val_ace.notna().all()
    unbroken = launch("train", tmp_path / "unbroken", *job)
    assert [run.identity for run in unbroken] == [run.identity for run in runs]


@pytest.mark.parametrize(
    ("overrides", "said"),
    [
        (["search=optuna"], "needs something to draw"),
        ([*SPACE, "test=true"], "never reads the test set"),
        (["search=optuna", "epoch=interval(1,2)"], "no job uses epoch"),
        (["search=optuna", "lr=tag(log,interval(0,1))"], "lr=tag"),
    ],
)
def test_a_search_that_cannot_work_is_refused(tiny, tmp_path, overrides, said):
    result = run_fld("train", *tiny, *overrides, f"out={tmp_path}/out")
    assert result.status == 1 and said in result.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("cv", ["null", "2"])
def test_a_hopeless_job_is_pruned_and_runs_again_without_pruning(tiny, tmp_path, cv):
    job = ["-m", *tiny, "model.name=resnet18.a1_in1k", "pretrained=true", "freeze=true", "augment=false", "pool=avg"]
    job += ["image_size=96", "lr=0.003,1e-9", "epochs=6", "monitor=loss", f"cv={cv}"]
    result = run_fld("train", *job, "prune=true", f"out={tmp_path}")
    good, hopeless = runs_in(tmp_path)
    assert (result.status, results(tmp_path).status.tolist()) == (0, ["finished", "pruned"])
    assert "pruned after epoch 2 of 6" in result.out
    assert (len(good.history()), len(hopeless.history())) == (6, 2)
    assert "2 already finished" in run_fld("train", *job, "prune=true", f"out={tmp_path}").err
    assert [len(run.history()) for run in launch("train", tmp_path, *job)] == [6, 6]


@pytest.mark.scale
def test_trials_run_side_by_side_under_a_launcher(tiny, tmp_path):
    job = [*tiny, *SPACE, "search.trials=4", "search.parallel=2", "launcher=joblib", "prune=true", "cv=2"]
    result = run_fld("train", *job, f"out={tmp_path}")
    assert result.status == 0 and result.err.count("Handing 2 jobs") == 2
    assert sorted(run.job.trial for run in runs_in(tmp_path) if run.is_done) == [0, 1, 2, 3]
