import unicodedata

import pytest

from fld.errors import InputError
from fld.samples.loading import load_samples
from fld.samples.table import read_samples
from tests.helpers import TINY, launch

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
