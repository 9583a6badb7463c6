import numpy as np
import pytest
from lightning import Callback

import fld
from tests.helpers import killed_once, launch, results, run_fld, runs_in, weights

FITS = []


class Witness(Callback):
    """Notes the rows that each fit trains on and validates."""

    def on_fit_start(self, trainer, module):
        FITS.append((set(), set()))

    def on_train_batch_start(self, trainer, module, batch, number):
        FITS[-1][0].update(batch.row.tolist())

    def on_validation_batch_start(self, trainer, module, batch, number):
        FITS[-1][1].update(batch.row.tolist())


@pytest.mark.parametrize("split", ["official", "random_80_20", "all"])
def test_no_out_of_fold_score_comes_from_a_model_that_saw_its_subject(tiny, tmp_path, split):
    FITS.clear()
    witness = f"+callbacks.witness._target_={__name__}.Witness"
    (run,) = launch("train", tmp_path, *tiny, "cv=3", f"split={split}", witness, "threshold=eer")
    samples, scores = run.samples(), run.scores()
    training = set(samples.index[samples.split == "train"])
    *folds, final = FITS
    assert len(folds) == 3 and final == (training, set())
    for trained, validated in folds:
        assert trained | validated == training
        assert not set(samples.subject[list(trained)]) & set(samples.subject[list(validated)])
    assert sorted(row for _, validated in folds for row in validated) == sorted(training)
    assert scores.path[scores.split == "val"].tolist() == samples.path[sorted(training)].tolist()

    chosen = run.history().sort_values(["val_ace", "val_loss"]).iloc[0]
    assert (chosen.epoch, chosen.val_loss) == pytest.approx((run.metrics["epoch"], run.metrics["val"]["loss"]))
    assert run.metrics["val"]["ace"] == pytest.approx(run.metrics["val"]["eer"])
    assert (run.metrics["test"] is None, len(samples)) == (split == "all", 66)
    assert len(results(tmp_path)) == 1


def test_the_kept_model_is_that_of_all_training_subjects(tiny, tmp_path):
    (validated,) = launch("train", tmp_path / "a", *tiny, "cv=2", "epochs=3")
    (plain,) = launch("train", tmp_path / "b", *tiny, "split.val_share=0", f"epochs={validated.metrics['epoch']}")
    assert all(tensor.equal(weights(plain)[name]) for name, tensor in weights(validated).items())


def test_a_killed_job_resumes_fold_by_fold(tiny, tmp_path):
    job = [*tiny, "cv=3", "epochs=6"]
    (unbroken,) = launch("train", tmp_path / "a", *job)
    killed_once("*/folds/fold2/last.ckpt", tmp_path / "b", *job)
    messages = run_fld("train", *job, f"out={tmp_path}/b").err
    assert "Fold 1 of 3" not in messages and "Fold 3 of 3" in messages
    (resumed,) = runs_in(tmp_path / "b")
    assert resumed.scores().equals(unbroken.scores()) and resumed.history().equals(unbroken.history())
    assert not [*resumed.path.rglob("last.ckpt"), *resumed.path.rglob("fitted.pt")]


def test_a_probes_folds_never_see_what_they_score(prints, tmp_path):
    """A nearest neighbour is right about any image that it was fitted on, whatever the labels."""
    samples = fld.build("data=folder", f"data.root={prints}/Alpha", "pretrained=false", "freeze=false")[1].samples
    samples = samples.assign(is_bonafide=np.random.default_rng(0).permutation(samples.is_bonafide), attack_type="")
    samples[["path", "subject", "is_bonafide"]].to_csv(tmp_path / "t.csv", index=False)
    job = ["data=table", f"data.file={tmp_path}/t.csv", "model.name=test_resnet", "pretrained=false", "image_size=32"]
    (run,) = launch("probe", tmp_path / "out", *job, "classifier=knn", "classifier.n_neighbors=1", "logger=csv")
    validation = run.metrics["val"]
    assert validation["live_images"] + validation["spoof_images"] == (run.samples().split == "train").sum()
    assert 0.25 < validation["ace"] < 0.75
