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
        (CLEAN.replace("score", "value"), "no header with the columns is_bonafide, score"),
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
