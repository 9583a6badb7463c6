import shutil
from itertools import product

import pytest

from fld.metrics.rates import rates
from fld.reporting.summary import console_summary
from fld.runs.ranking import Ranking
from fld.runs.results import job_table
from tests.helpers import runs_in
from tests.reporting.written_runs import samples_of, write_run


def table_of(runs):
    return job_table(Ranking(runs))


def summary_of(runs):
    return console_summary(Ranking(runs))


def test_equal_figures_and_those_within_noise_tie_and_the_loss_orders_them(tmp_path):
    runs = [write_run(tmp_path, {"lr": lr}, val=val) for lr, val in enumerate([8, 10, 3.5, 0.5], start=1)]
    table = table_of(runs)
    assert table.val_ace[0] == table.val_ace[1] == 0 < table.val_ace[2]
    assert table["rank"].tolist() == [2, 1, 3, 4]
    assert table.standing.tolist() == ["tie", "tie", "tie", "behind"]
    summary = summary_of(runs)
    assert "3 of 4 settings tie on validation ACE" in summary
    assert f"take lr=2: of the 2 with the same ACE, it has the lowest loss, {table.val_loss[1]:#.4g}" in summary
    assert summary.endswith("fld train lr=2")


def test_test_scores_change_no_rank_standing_or_p_value(tmp_path):
    def standings(out, tests):
        runs = [write_run(out, {"lr": val}, val=val, test=test) for val, test in zip((6, 1), tests, strict=True)]
        return table_of(runs)[["rank", "standing", "p_value"]]

    agreeing = standings(tmp_path / "a", (6, 1))
    assert agreeing.equals(standings(tmp_path / "b", (0, 9)))
    assert agreeing.standing.tolist() == ["best", "behind"]


@pytest.mark.parametrize(("monitor", "ranks"), [("ace", [2, 1]), ("eer", [1, 2]), ("tdr1", [1, 2]), ("auc", [1, 2])])
def test_the_monitored_figure_ranks(tmp_path, monitor, ranks):
    """The first separates the classes better, but its threshold rejects everything."""
    runs = [
        write_run(tmp_path, {"threshold": threshold}, val=val, untyped={"monitor": monitor})
        for threshold, val in ((1.0, 8), (0.5, 1.5))
    ]
    table = table_of(runs)
    assert table["rank"].tolist() == ranks and set(table.ranked_by) == {f"val_{monitor}"}
    assert set(table.standing) == {"best", "behind"}


def test_folds_are_pooled_into_one_verdict_each_with_its_own_threshold(tmp_path):
    for (lr, val), fold in product([(1, 1), (2, 4)], range(3)):
        swept = {"lr": lr, "split.fold": fold}
        write_run(tmp_path, swept, val=val, noise=fold, samples=samples_of(fold=fold), untyped={"threshold": "eer"})
    runs = runs_in(tmp_path)
    table, summary = table_of(runs), summary_of(runs)
    assert table["rank"].tolist() == [2, 2, 2, 1, 1, 1]
    assert summary.count("Take ") == 1 and "Take lr=2\n" in summary and summary.endswith("fld train lr=2")
    assert f"ACE {100 * table.val_ace[3:].mean():.2f}% (95% interval" in summary and "180 images of 3 pooled" in summary

    (runs[0].path / "metrics.json").unlink()
    assert "not ranked against each other\nThey pool different folds" in summary_of(runs_in(tmp_path))


def test_seeds_share_a_rank_and_a_copied_folder_is_not_another(tmp_path):
    runs = [write_run(tmp_path, {"seed": seed}, noise=seed) for seed in range(2)]
    shutil.copytree(runs[0].path, tmp_path / "the copy")
    (setting,) = Ranking(runs_in(tmp_path)).settings
    assert len(setting.seeds) == 2
    assert "the same job as" in summary_of(runs_in(tmp_path))


def test_what_differs_untyped_is_shown_and_never_folded_as_seeds(tmp_path):
    plain = write_run(tmp_path, {"seed": 0})
    edited = write_run(tmp_path, {"seed": 1}, untyped={"lr": 0.5})
    probe = write_run(tmp_path, {"seed": 0}, job={"command": "probe"})
    other_images = write_run(tmp_path, {"seed": 0}, samples=samples_of(21))
    for other, key in ((edited, "lr"), (probe, "command"), (other_images, "image_set")):
        ranking = Ranking([plain, other])
        assert ranking.keys == [key] and [len(setting.seeds) for setting in ranking.settings] == [1, 1]


def test_an_edit_shows_beside_a_swept_key_but_a_models_own_recipe_does_not(tmp_path):
    swept = [write_run(tmp_path, {"dropout": rate}, untyped={"lr": rate / 7}) for rate in (0.1, 0.2)]
    models = [write_run(tmp_path, {"model": name}, untyped={"lr": len(name)}) for name in ("a", "bc")]
    assert (Ranking(swept).keys, Ranking(models).keys) == (["dropout", "lr"], ["model"])


def test_only_the_same_validation_images_compete(tmp_path):
    samples = samples_of()
    plain = write_run(tmp_path, {"lr": 1})
    crossed = write_run(tmp_path, {"lr": 2}, untyped={"cv": 5})
    moved_and_untested = samples[samples.split != "test"].assign(path="/moved" + samples.path)
    assert table_of([plain, write_run(tmp_path, {"lr": 3}, samples=moved_and_untested)]).group.tolist() == [1, 1]
    assert table_of([plain, crossed]).group.tolist() == [1, 2]
    summary = summary_of([plain, crossed])
    assert "not ranked against each other" in summary and "give them all cv=5" in summary


def test_pruned_and_failed_jobs_are_rows_that_say_so(tmp_path):
    runs = [write_run(tmp_path, {"lr": lr}, end=end) for lr, end in enumerate(["pruned", "failed", ""])]
    table, summary = table_of(runs), summary_of(runs)
    assert table.status.tolist() == ["pruned", "failed", "finished"] and table["rank"].isna().tolist()[:2] == [True] * 2
    assert "pruned after epoch 3" in summary and "failed: RuntimeError: out of memory" in summary
    assert summary_of(runs[:2]).endswith("No job has finished")


@pytest.mark.parametrize(
    ("target", "test", "outcome"),
    [
        ("bpcer:20%", 12, "BPCER at most 20% was met on the test set, beyond noise"),
        ("bpcer:1%", 12, "BPCER at most 1% was met on the test set, within noise of the limit"),
        ("apcer:0.01", -2, "APCER at most 1% was missed on the test set, beyond noise"),
    ],
)
def test_one_line_says_whether_the_test_set_met_the_target(tmp_path, target, test, outcome):
    run = write_run(tmp_path, {"threshold": target}, test=test)
    (line,) = [line for line in summary_of([run]).splitlines() if line.startswith("Target")]
    figures = rates(run.scores().query("split == 'test'"), run.metrics["threshold"])
    assert outcome in line
    assert all(f"{name.upper()} {100 * figures[name]:.2f}% (95% interval" in line for name in ("apcer", "bpcer"))


def test_a_target_without_test_images_is_not_called_met(tmp_path):
    run = write_run(tmp_path, {"threshold": "bpcer:1%"}, samples=samples_of().query("split != 'test'"))
    assert "BPCER at most 1% was not checked" in summary_of([run])


def test_results_csv_keeps_its_columns(tmp_path):
    table = table_of([write_run(tmp_path, facts={"guard_refused": {"val": None, "test": 0.25}})])
    released = "job status rank marks sensor images threshold_used val_ace val_loss test_ace_low test_ace_high seconds"
    assert {*released.split(), "test_known_apcer_pooled", "test_unknown_apcer_pooled", "error"} <= set(table)
    assert table.test_guard_refused[0] == 0.25
