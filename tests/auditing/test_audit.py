import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.helpers import run_fld


def audit(root, tmp_path, *overrides):
    result = run_fld("audit", "data=folder", f"data.root={root}", f"out={tmp_path}/audit", *overrides)
    assert result.status == 0, result.err
    return result.out, pd.read_csv(tmp_path / "audit/findings.csv", keep_default_na=False)


def test_a_clean_set_has_counts_and_no_findings(prints, tmp_path):
    text, findings = audit(prints, tmp_path)
    assert findings.empty and "No findings" in text
    assert ["Beta", "test", "spoof", "wood_glue", "3", "3"] in [line.split() for line in text.splitlines()]
    assert len(pd.read_csv(tmp_path / "audit/samples.csv")) == 132


def test_each_planted_fault_is_found_and_nothing_else(own_prints, tmp_path):
    train, test = own_prints / "Training/Live", own_prints / "Testing/Live"
    (train / "1_20.png").write_bytes((train / "1_1.png").read_bytes()[:200])
    Image.new("L", (112, 128), 0).save(train / "1_21.png")
    shutil.copy(train / "2_1.png", train / "2_1(1).png")
    Image.open(train / "3_1.png").save(test / "8_20.bmp")
    shutil.copy(train / "4_1.png", own_prints / "Training/Fake/Latex/4_20.png")
    Image.open(train / "5_1.png").resize((140, 160)).save(test / "8_21.jpg", quality=80)
    Image.fromarray(np.roll(np.array(Image.open(train / "6_1.png")), 2, 0) // 10 * 9).save(test / "8_22.png")
    (test / "9_1.png").rename(test / "7_20.png")

    _, findings = audit(own_prints, tmp_path, "data.ids_restart=false")
    expected = {
        "1 unreadable files": "1_20.png",
        "1 blank images, with no finger": "1_21.png",
        "1 exact copies within one split and class": "2_1(1).png",
        "1 exact copies across splits": "8_20.bmp",
        "1 exact copies with opposite labels": "4_20.png",
        "2 near copies across splits": "8_21.jpg",
        "leak: 1 subjects of unnamed are on both sides of the split": "7",
    }
    details = findings.groupby("finding").detail.sum()
    assert set(details.index) == set(expected)
    assert all(name in details[finding] for finding, name in expected.items())


@pytest.mark.parametrize("cue", ["image size", "file format", "background"])
def test_shortcuts(own_prints, tmp_path, cue):
    for file in list(own_prints.glob("*/Fake/*/*.png")):
        image = Image.open(file).copy()
        file.unlink()
        if cue == "image size":
            image = image.crop((0, 0, 112, 126))
        if cue == "background":
            image = image.point(lambda level: max(0, level - 12))
        image.save(file.with_suffix(".bmp" if cue == "file format" else ".png"))
    assert [finding.split(" alone")[0] for finding in audit(own_prints, tmp_path)[1].finding] == [
        f"shortcut in unnamed: {cue}"
    ]


def test_restarting_ids_are_a_question_until_the_user_answers(tmp_path):
    run_fld("synthesize", tmp_path / "data", "--layout", "livdet2011", "--subjects", 3, 2, "--size", 96, 96)
    for answer, severities in (("null", {"question"}), ("true", set()), ("false", {"fault"})):
        assert set(audit(tmp_path / "data", tmp_path, f"data.ids_restart={answer}")[1].severity) == severities


def test_one_class_and_images_left_out_are_findings(own_prints, tmp_path):
    shutil.rmtree(own_prints / "Testing/Fake")
    Image.new("L", (20, 20)).save(own_prints / "logo.png")
    text, findings = audit(own_prints, tmp_path)
    assert "No findings" not in text
    assert findings.finding.tolist() == [
        "Left out 1 images in no live or fake folder: logo.png",
        "one class: the test set of unnamed has no spoof images",
    ]


def test_the_audit_never_replaces_its_table_or_a_users_file(own_prints, tmp_path):
    audit(own_prints / "Testing", tmp_path)
    table = tmp_path / "audit/samples.csv"
    again = run_fld("audit", "data=table", f"data.file={table}", f"out={tmp_path}/audit/../audit")
    assert again.status == 1 and "is an input" in again.err
    table.write_text("mine")
    assert run_fld("audit", "data=folder", f"data.root={own_prints}", f"out={table.parent}").status == 1
    assert table.read_text() == "mine"
