import pytest

from tests.helpers import launch, results
from tests.wandb_files import read_run

CLASSIFIERS = "mlp random_forest logistic knn svm_linear svm_rbf naive_bayes decision_tree hmm autoencoder lbp"


def test_every_classifier_on_a_trained_runs_features(trained, prints, tmp_path):
    data = ["data=folder", f"data.root={prints}", "data.sensor=Alpha"]
    launch("probe", tmp_path, "-m", "sweep=classifiers", *data, f"init={trained.path}", "logger=csv")
    table = results(tmp_path)
    assert table.classifier.tolist() == CLASSIFIERS.split()
    assert table["rank"].equals(
        table[["val_ace", "val_loss"]].round(9).apply(tuple, axis=1).rank(method="min").astype(int)
    )
    assert (table.test_auc > 0.6).all(), table.test_auc


def test_a_probe_on_imagenet_features_reports_like_training(prints, tmp_path):
    data = ["data=folder", f"data.root={prints}/Beta"]
    (run,) = launch("probe", tmp_path, *data, "model=effb0_se", "image_size=128", "threshold=eer")
    assert run.metrics["val"]["ace"] == pytest.approx(run.metrics["val"]["eer"])
    assert read_run(run.path)["summary"]["test_auc"] == run.metrics["test"]["auc"] > 0.8
    assert (tmp_path / "report.html").exists()
