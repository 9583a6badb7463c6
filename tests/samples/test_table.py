import unicodedata

import pandas as pd
import pytest

from fld.errors import InputError
from fld.launch.request import Request
from fld.samples.loading import load_samples
from fld.samples.table import read_samples
from tests.helpers import TINY, launch
from tests.samples import trees

CLEAN = "path,label,subject,material,split\na/1.png,live,007,,train\na/2.png,fake,NA1,Gelatine,test\n"


def read(tmp_path, text, **arguments):
    (tmp_path / "t.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return read_samples(str(tmp_path / "t.csv"), {}, **arguments)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n,,,,\n"),
        CLEAN.replace("a/", "a\\"),
        CLEAN.replace("a/", "./b/../a/"),
        CLEAN.replace("path,label", '"Path",LABEL').replace("live", "Bona Fide").replace("fake", "ATTACK"),
        CLEAN.replace("live", "genuine").replace("fake", "Spoof").replace("train", "Training"),
        "\ufeff" + CLEAN,
        "Prints, March\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text).to_numpy().tolist() == [
        [f"{tmp_path}/a/1.png", "unnamed", "007", "train", True, ""],
        [f"{tmp_path}/a/2.png", "unnamed", "NA1", "test", False, "Gelatine"],
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (CLEAN.replace("live", "1").replace("fake", "0"), "line 2: '1' could mean live or spoof"),
        (CLEAN.replace("fake", "maybe"), "line 3: 'maybe' is not a label"),
        (CLEAN.replace("test", "later"), "line 3: 'later' is not a split"),
        (CLEAN.replace("a/2.png", "a,2.png"), "line 3"),
        (CLEAN.replace("label", "kind"), "no header with the columns path, label"),
        (CLEAN.replace("subject", "Label"), "label twice"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("path,label\n", "no rows"),
        ("", "no header"),
    ],
)
def test_ambiguous_tables_name_the_cause(tmp_path, text, said):
    with pytest.raises(InputError, match=said):
        read(tmp_path, text)


@pytest.mark.parametrize("live", [0, 1])
def test_numeric_labels_follow_the_stated_polarity(tmp_path, live):
    assert read(tmp_path, "path,label\na,0\nb,1.0\n", live_label=live).is_bonafide.tolist() == [live == 0, live == 1]


def test_accents_match_in_either_unicode_form(tmp_path):
    file = tmp_path / unicodedata.normalize("NFD", "é.png")
    file.touch()
    assert read(tmp_path, "path,label\né.png,live\n").path.tolist() == [str(file)]


def test_one_name_in_two_spellings_is_one_subject_or_material(tmp_path):
    names = ["Café_1", unicodedata.normalize("NFD", "CAFÉ_1"), "Café1"]
    read(tmp_path, "path,label,subject,material\n" + "".join(f"a.png,fake,{name},{name}\n" for name in names))
    samples = load_samples({"_target_": "fld.samples.table.read_samples", "file": str(tmp_path / "t.csv")})
    assert samples.subject[0] == samples.subject[1] != samples.subject[2]
    assert samples.attack_type.nunique() == 1


def test_a_runs_samples_repeat_its_split(tiny, tmp_path):
    (first,) = launch("train", tmp_path / "a", *tiny, "split=random_70_15_15")
    (again,) = launch("train", tmp_path / "b", "data=table", f"data.file={first.path}/samples.csv", *TINY)
    assert again.scores().equals(first.scores())
    assert again.job.marks == ["synthetic", "ids recur in test"]


def write(tmp_path, header, row):
    lines = [
        row.format(n=n, person=n // 4, label=["live", "fake"][n % 2], spoof=n % 2, half=n // 12) for n in range(24)
    ]
    (tmp_path / "t.csv").write_text("\n".join([header, *lines]).lstrip())
    return tmp_path / "t.csv"


def test_usual_synonyms_are_read_and_other_columns_named(tmp_path, capsys):
    text = "File Path,filename,is_spoof,Person,spoof_type,partition,scanner,remark\n"
    text += "a/1.png,1.png,0,p1,,eval,Hi_Scan,x\na/2.png,2.png,1,p2,Latex,dev,Hi_Scan,y\n"
    (tmp_path / "t.csv").write_text(text)
    assert trees.read(tmp_path / "t.csv", data="table").drop(columns="stated_dpi").to_numpy().tolist() == [
        [f"{tmp_path}/a/1.png", "HiScan", "p1", "test", True, "", 1000],
        [f"{tmp_path}/a/2.png", "HiScan", "p2", "val", False, "latex", 1000],
    ]
    assert "Did not read the columns filename, remark of t.csv" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("cell", "reading", "column", "values"),
    [
        ("v{person}", "the subject", "subject", {f"v{n}" for n in range(6)}),
        ("lab{half}", "the sensor", "sensor", {"lab0", "lab1"}),
        ("test", "the split", "split", {"test"}),
        ("lab{half}", "nothing that matters", "sensor", {"unnamed"}),
    ],
)
def test_a_column_that_may_matter_is_a_question(tmp_path, cell, reading, column, values):
    file = write(tmp_path, "path,label,Col B", "{n}.png,{label}," + cell)
    answer = trees.question(file, data="table").answers[reading]
    assert set(trees.read(file, answer, data="table")[column]) == values


def test_label_columns_that_disagree_are_a_question(tmp_path):
    file = write(tmp_path, "path,label,is_spoof", "{n}.png,{label},{half}")
    answer = trees.question(file, data="table").answers["'is_spoof'"]
    assert trees.read(file, answer, data="table").is_bonafide.tolist() == [True] * 12 + [False] * 12


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_a_list_of_paths_and_labels_needs_no_header(tmp_path, separator):
    file = write(tmp_path, "", "my prints/{person}_{n}.png" + separator + "{spoof}")
    samples = trees.read(file, trees.question(file, data="table").answers["0 or false"], data="table")
    assert samples.path[0] == f"{tmp_path}/my prints/0_0.png"
    assert samples.is_bonafide.tolist() == [True, False] * 12


def test_without_a_subject_column_folders_and_names_must_agree(tmp_path):
    file = write(tmp_path, "path,label", "finger{person}/2024010{spoof}1_{n}.png,{label}")
    answer = trees.question(file, data="table").answers["'finger0', by its folder"]
    assert trees.read(file, answer, data="table").subject.tolist() == [f"finger{n // 4}" for n in range(24)]


@pytest.mark.parametrize("data", ["table", "folder"])
def test_a_sensor_pattern_can_be_added(tmp_path, data):
    file = write(tmp_path, "path,label", "{label}/{person}_dev{half}_{n}.png,{label}")
    trees.build(tmp_path, pd.read_csv(file).path)
    source = f"data.file={file}" if data == "table" else f"data.root={tmp_path}"
    (job,) = Request("audit", [f"data={data}", source, "+data.sensor_pattern='_(dev.)_'"]).jobs()
    assert load_samples(job.values["data"]).sensor.value_counts().to_dict() == {"dev0": 12, "dev1": 12}


def test_a_list_may_have_a_header_and_an_id_a_decimal_point(tmp_path):
    assert read(tmp_path, "path label\na b.png live\nc.png spoof\n").is_bonafide.tolist() == [True, False]
    assert read(tmp_path, "path,label,subject\na,live,12\nb,fake,12.0\n").subject.tolist() == ["12", "12"]
