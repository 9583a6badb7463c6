import json

import pytest

from tests.helpers import run_fld

CLEAN = (
    "is_bonafide,attack_type,score\nTrue,,0.9\nTrue,,0.4\nTrue,,\nFalse,latex,0.5\nFalse,latex,0.1\nFalse,gelatin,0.2\n"
)


def measure(tmp_path, *texts, options=("--json",)):
    files = [tmp_path / f"{number}.csv" for number in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_bytes(text.encode())
    return run_fld("measure", *files, *options)


def test_a_runs_scores_give_its_own_test_figures(trained):
    assert json.loads(run_fld("measure", trained.path / "scores.csv", "--json").out) == trained.metrics["test"]
    assert "unknown materials" in run_fld("measure", trained.path / "scores.csv").out


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").upper(),
        "\ufeffScores of Monday\n\n" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("True", "1").replace("False", "0"),
        CLEAN.replace("True,,\n", "True,None,NaN\n").replace("latex,0.1", "Latex ,1e-1"),
    ],
)
def test_score_files_as_people_save_them(tmp_path, text):
    figures = json.loads(measure(tmp_path, text).out)
    assert figures["apcer_per_material"] == {"gelatin": 0, "latex": 0.5}
    assert (figures["bpcer"], figures["frej"]) == (2 / 3, 1 / 6)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (CLEAN.replace("0.4", "high"), "line 3: 'high' is not a score"),
        (CLEAN.replace(".", ","), "line 2"),
        (CLEAN.replace("0.4", "inf"), "finite"),
        (CLEAN.replace("score", "value"), "no header with the columns score"),
    ],
)
def test_bad_score_files_name_the_cause(tmp_path, text, said):
    result = measure(tmp_path, text)
    assert result.status == 1
    assert said in result.err


def test_inverted_scores_are_named(tmp_path):
    assert "look inverted" in measure(tmp_path, "is_bonafide,attack_type,score\nTrue,,0.1\nFalse,a,0.9\n").err


def test_a_threshold_is_never_fitted_on_test_rows(tmp_path):
    assert "validation images" in measure(tmp_path, CLEAN, options=["--threshold", "eer"]).err
    assert json.loads(measure(tmp_path, CLEAN, options=["--threshold", "0.15", "--json"]).out)["apcer"] == 1


def test_fusion_matches_images_by_path(tmp_path):
    header = "path,is_bonafide,attack_type,score\n"
    first, second = (
        header + "a,True,,0.9\nb,True,,0.4\nc,False,x,0.1\n",
        header + "c,False,x,0.6\nb,True,,0.8\na,True,,0.3\n",
    )
    assert [figures["ace"] for figures in json.loads(measure(tmp_path, first, second).out).values()] == [0.25, 0.75, 0]
    assert "not fused" in measure(tmp_path, first, second.replace("a,True", "d,True")).err


def test_a_partition_column_keeps_training_rows_out(tmp_path):
    text = "is_bonafide,spoof_type,partition,score,gain\nTrue,,train,0.1,1\nFalse,latex,train,0.9,1\nTrue,,test,0.8,1\n"
    text += "True,,test,0.7,2\nFalse,latex,test,0.6,2\nFalse,latex,test,0.2,2\n"
    text += "False,glue,test,0.1,3\nFalse,glue,test,0.3,3\n"
    result = measure(tmp_path, text)
    figures = json.loads(result.out)
    assert (figures["apcer_per_material"], figures["apcer"], figures["bpcer"]) == ({"glue": 0, "latex": 0.5}, 0.5, 0)
    assert "Did not read the columns gain" in result.err

    renamed = text.replace("partition", "stage")
    assert "the split: --column split=stage" in measure(tmp_path, renamed).err
    assert measure(tmp_path, renamed, options=["--json", "--column", "split=stage"]).out == result.out


def test_files_without_paths_are_not_fused_but_one_can_set_the_threshold(tmp_path):
    text = "is_bonafide,attack_type,score\nTrue,,{}\nTrue,,{}\nFalse,latex,{}\nFalse,latex,{}\n"
    both = measure(tmp_path, text.format(0.9, 0.8, 0.6, 0.1), text.format(0.8, 0.4, 0.6, 0.2))
    assert "fusion" not in json.loads(both.out) and "--fit" in both.err

    figures = json.loads(run_fld("measure", tmp_path / "1.csv", "--fit", tmp_path / "0.csv", "--json").out)
    assert (figures["threshold"], figures["apcer"], figures["bpcer"]) == (pytest.approx(0.7), 0, 0.5)
    assert "never fitted" in run_fld("measure", tmp_path / "1.csv", "--fit", tmp_path / "1.csv").err


PREDICTED = (
    "path,score,decision\n{0}/1_1.png,0.9,live\n{0}/2_1.png,0.6,spoof\n{1}/1_2.png,0.55,spoof\n{1}/2_2.png,,failed\n"
)


def test_predictions_are_labelled_by_their_folders_and_keep_their_decisions(tmp_path):
    result = measure(tmp_path, PREDICTED.format("/real/new/Live", "/real/new/Fake/Latex"))
    figures = json.loads(result.out)
    assert (figures["bpcer"], figures["apcer_per_material"]) == (0.5, {"latex": 0})
    assert "1 spoofs in" in result.err and "count as rejected" in result.err


def test_predictions_outside_class_folders_take_a_table_of_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "--labels" in measure(tmp_path, PREDICTED.format("a", "b")).err
    (tmp_path / "labels.txt").write_text("a/1_1.png fake\na/2_1.png live\nb/1_2.png fake\nb/2_2.png fake\n")
    figures = json.loads(run_fld("measure", "0.csv", "--labels", "labels.txt", "--json").out)
    assert (figures["bpcer"], figures["apcer"]) == (1, 1 / 3)


def test_what_predict_writes_gives_the_runs_own_rates(trained, prints, tmp_path):
    run_fld("predict", trained.path, prints / "Alpha/Testing", "-o", tmp_path / "predicted.csv")
    figures = json.loads(run_fld("measure", tmp_path / "predicted.csv", "--json").out)
    assert all(figures[rate] == trained.metrics["test"][rate] for rate in ("apcer_per_material", "bpcer"))
