import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from fld.samples import splits
from tests.helpers import TINY, a_print, launch, run_fld, same_weights, weights


def samples_of(both=8, live_only=0, per_class=4, copies=0, seed=0):
    rows = [
        (subject, label) for subject in range(both + live_only) for label in (True, False)[: 2 if subject < both else 1]
    ]
    table = pd.DataFrame(rows * per_class, columns=["subject", "is_bonafide"]).astype({"subject": str})
    table = table.assign(pixel_digest=table.index.astype(str), sensor="A", split="", is_official=False)
    live = table.index[table.is_bonafide]
    for source, copy in np.random.default_rng(seed).choice(live, (copies, 2)):
        table.loc[copy, "pixel_digest"] = table.pixel_digest[source]
    return table


data_sets = st.builds(
    samples_of, st.integers(8, 20), st.integers(0, 15), st.integers(2, 5), st.integers(0, 3), st.integers(0, 99)
)
seeds = st.integers(0, 1000)


@given(data_sets, seeds)
def test_subject_splits_part_no_subject_or_copy_and_give_each_side_both_classes(samples, seed):
    split = splits.by_subject(samples, seed, 0.15, 0.2)
    assert len(split) == len(samples)
    assert split.groupby("subject").split.nunique().max() == split.groupby("pixel_digest").split.nunique().max() == 1
    assert split.groupby("split").is_bonafide.nunique().to_dict() == {"train": 2, "val": 2, "test": 2}


@given(data_sets, seeds)
def test_random_splits_keep_copies_together(samples, seed):
    assert splits.random(samples, seed, 0.15, 0.15).groupby("pixel_digest").split.nunique().max() == 1


@pytest.mark.parametrize(("val", "test"), [(0, 0.2), (0.15, 0.15), (0.2, 0.1)])
def test_random_splits_have_the_papers_shares_in_each_class(val, test):
    split = splits.random(samples_of(both=20, per_class=5), 0, val, test)
    for _, one_class in split.groupby("is_bonafide"):
        assert ((one_class.split == "val").mean(), (one_class.split == "test").mean()) == (val, test)


@given(data_sets, seeds)
def test_kfold_tests_each_image_once(samples, seed):
    folds = [splits.kfold(samples, seed, 0.15, 3, fold) for fold in range(3)]
    assert (sum(fold.split == "test" for fold in folds) == 1).all()
    assert all(fold.groupby("subject").split.nunique().max() == 1 for fold in folds)


def test_validation_is_stratified_when_few_subjects_have_spoofs():
    samples = samples_of(both=5, live_only=15)
    for seed in range(20):
        validation = splits.by_subject(samples, seed, 0.15, 0).query("split == 'val'")
        assert (validation.subject.nunique(), validation.is_bonafide.nunique()) == (3, 2)


def test_seed_moves_training_and_split_seed_moves_the_split(tiny, tmp_path):
    first, other_split, other_seed, _ = launch("train", tmp_path, "-m", *tiny, "seed=0,1", "split.seed=0,1")
    assert first.samples().equals(other_seed.samples())
    assert not first.scores().score.equals(other_seed.scores().score)
    assert not first.samples().split.equals(other_split.samples().split)
    assert first.samples().path.str.contains("Testing").equals(first.samples().split == "test")


def test_results_say_when_fingers_are_shared(tiny, tmp_path):
    official, random = launch("train", tmp_path / "a", "-m", *tiny, "split=official,random_80_20")
    (ungrouped,) = launch("train", tmp_path / "b", *tiny, "data.subject_pattern=nothing")
    marks = [run.job.marks for run in (official, random, ungrouped)]
    assert marks == [["synthetic"], ["synthetic", "fingers shared"], ["synthetic", "fingers possibly shared"]]
    assert (random.metrics["val"], random.metrics["epoch"]) == (None, 2)


def test_cross_material_never_trains_on_what_it_tests(tiny, tmp_path):
    (run,) = launch("train", tmp_path, *tiny, "split=cross_material", "split.material=[Gelatine,latex]")
    materials = run.samples().groupby("split").attack_type.agg(set).to_dict()
    assert materials == {"train": {"", "ecoflex"}, "val": {"", "ecoflex"}, "test": {"", "gelatin", "latex"}}
    assert list(run.metrics["test_by_exposure"]) == ["unknown"]


def test_cross_sensor_without_official_split_tests_other_subjects(tmp_path):
    run_fld("synthesize", tmp_path / "atvs", "--layout", "atvs", "--subjects", 6, 0, "--size", 96, 96)
    data = ["data=atvs", f"data.root={tmp_path}/atvs", "data.sensor=fo"]
    (run,) = launch("train", tmp_path / "out", *data, *TINY, "split=cross_sensor")
    samples = run.samples()
    assert samples.groupby("split").sensor.agg(set).to_dict() == {
        "train": {"optical"},
        "val": {"optical"},
        "test": {"capacitive"},
    }
    assert samples.groupby("subject").split.nunique().max() == 1


def test_copies_of_test_images_leave_training_and_are_counted(own_prints, tmp_path):
    Image.open(own_prints / "Testing/Live/8_1.png").convert("RGB").save(own_prints / "Training/Live/1_9.bmp")
    result = run_fld("train", "data=folder", f"data.root={own_prints}", *TINY, f"out={tmp_path}/out")
    assert "Left 1 copies of test or validation images out of training" in result.err
    assert "1_9.bmp" not in next(tmp_path.glob("out/*/samples.csv")).read_text()


def test_one_image_under_both_labels_stops_the_run(own_prints, tmp_path):
    shutil.copy(own_prints / "Training/Live/1_1.png", own_prints / "Training/Fake/Latex/1_9.png")
    result = run_fld("train", "data=folder", f"data.root={own_prints}", *TINY, f"out={tmp_path}/out")
    assert result.status == 1
    assert "both live and spoof" in result.err and "1_9.png" in result.err


def test_test_data_changes_neither_weights_nor_threshold(own_prints, tmp_path):
    job = ["data=folder", f"data.root={own_prints}", *TINY, "epochs=3", "threshold=eer"]
    (before,) = launch("train", tmp_path / "before", *job)
    testing = own_prints / "Testing"
    for old, new in (("Live", "swap"), ("Fake", "Live"), ("swap", "Fake")):
        (testing / old).rename(testing / new)
    for number, material in enumerate(sorted(testing.glob("Live/*"))):
        material.rename(material.with_name(f"session{number}"))  # Live/Latex would be a question
    for seed, file in enumerate(testing.glob("Fake/*.png")):
        Image.fromarray(a_print(seed)).save(file)
    (after,) = launch("train", tmp_path / "after", *job)
    for file in testing.rglob("*.png"):
        file.write_bytes(b"never read")
    (unread,) = launch("train", tmp_path / "unread", *job, "test=false")

    assert before.metrics["test"] != after.metrics["test"]
    assert unread.metrics["test"] is None
    for run in (after, unread):
        assert same_weights(weights(before), weights(run))
        assert run.metrics["threshold"] == before.metrics["threshold"] != 0.5
