import html
import re
import shutil

import numpy as np
import pytest

from fld.reporting.card_rates import by_species
from tests.helpers import TINY, launch, run_fld, score_table

PLANTED = ["Wilhelmina", "zq7subject"]


@pytest.fixture(scope="module")
def data(prints, tmp_path_factory):
    root = shutil.copytree(prints, tmp_path_factory.mktemp(PLANTED[0]) / "prints")
    for file in list(root.rglob("*.png")):
        file.rename(file.with_name(PLANTED[1] + file.name))
    return ["data=folder", f"data.root={root}", "data.sensor=Alpha", "data.ids_restart=false", "logger=csv"]


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    return launch("train", tmp_path_factory.mktemp(PLANTED[0]), *data[:-1], *TINY, "threshold=bpcer:0.1")[0]


def card(run):
    """The page's text. Whatever the run, the page must hold nothing private."""
    result = run_fld("card", run.path)
    assert result.status == 0, result.err
    page = (run.path / "card.html").read_text()
    assert not any(text in page for text in [*PLANTED, "<img", "base64", ".png", str(run.path.parent)])
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


def test_refusals_count_as_non_responses_and_as_rejections():
    scores = score_table([0.9, 0.9, 0.9, 0.1, np.nan], latex=[0.9, 0.9, 0.1, 0.1], glue=[np.nan, 0.1])
    scores["refused"] = scores.index.isin([0, 5, 7])
    found = {
        each.name: (each.error.value, each.non_response.value, each.unguarded_error.value)
        for each in by_species(scores, 0.5)
    }
    assert found == {"bona fide": (0.6, 0.4, 0.4), "glue": (0, 0.5, 0), "latex": (0.25, 0.5, 0.5)}


def test_a_trained_run(run):
    text, test, samples = card(run), run.metrics["test"], run.samples()
    assert PLANTED[1] in samples.subject[0]
    for material, apcer in test["apcer_per_material"].items():
        rows = samples[(samples.split == "test") & (samples.attack_type == material)]
        low, high = test["intervals_per_material"][material]
        assert re.search(f"{material} (not in training )?{rows.subject.nunique()} {len(rows)} ", text)
        assert f"{100 * apcer:.2f} ({100 * low:.2f} to {100 * high:.2f})" in text
    assert f"fitted for BPCER of at most 10% on the validation images of run {run.job.id}" in text
    assert float(re.search(r"([\d.]+) ms for an image of 128 . 112 pixels", text)[1]) > 0
    for words in ("Synthetic prints", "too few validation images", "not a certification", "has not been run", "APNRR"):
        assert words in text
    assert "without the guard" in text and "There is no guard" not in text


def test_the_stress_table_is_shown_as_text(run, tmp_path):
    copy = type(run)(shutil.copytree(run.path, tmp_path / "run"))
    (copy.path / "stress.csv").write_text(
        "change,kind,images,bpcer,apcer,ace,refused,split,guard,model\n"
        f"<b>dark,harsh,8,0.25,0.125,0.1875,0.5,train,True,{PLANTED[0]}.onnx\n"
    )
    text = card(copy)
    assert "<b>dark harsh 25.00 12.50 50.00" in text and "8 images that the model trained on" in text
    (copy.path / "stress.csv").write_text("other,columns\n")
    assert "stress.csv is damaged" in run_fld("card", copy.path).err


def test_an_evaluation_of_a_calibration_names_all_three_runs(run, data, tmp_path):
    (calibrated,) = launch("calibrate", tmp_path / "a", *data, f"run={run.path}", "threshold=eer")
    (evaluated,) = launch("evaluate", tmp_path / "b", *data, f"run={calibrated.path}")
    origin = f"fitted for equal error rates on the validation images of run {calibrated.job.id}"
    assert origin in card(calibrated)
    text = card(evaluated)
    assert origin in text and f"Training, run {run.job.id}" in text and f"Evaluation, run {evaluated.job.id}" in text

    shutil.rmtree(calibrated.path)
    text = card(evaluated)
    assert "Not measured" in text and "whose run folder was not found" in text


def test_a_cross_validated_run_with_no_test_set(data, tmp_path):
    (run,) = launch("train", tmp_path, *data[:-1], *TINY, "epochs=1", "cv=2", "split=all")
    text = card(run)
    assert "No test set was scored" in text and "2-fold cross-validation" in text and "Test, sensor" not in text
    live = run.samples().query("is_bonafide")
    assert f"bona fide {live.subject.nunique()} {len(live)} " in text


def test_a_folder_without_a_run_is_refused(tmp_path):
    assert "holds no finished run" in run_fld("card", tmp_path).err
