"""Trees that once gave wrong figures in silence. Each is read rightly, or stops with an override that settles it."""

import os
import shlex

import pandas as pd
import pytest

from fld.errors import InputError
from fld.samples.description import describe
from fld.samples.selection import marks
from tests.helpers import TINY, run_fld
from tests.samples.trees import build, config, question, read

TAKES = [(subject, take) for subject in range(1, 7) for take in (1, 2)]


def fill(root, *folders, name="{subject}_{take}.png"):
    return build(root, [f"{folder}/{name}".format(subject=s, take=t) for folder in folders for s, t in TAKES])


def by_folder(samples, column):
    return {path.split("/")[-2]: value for path, value in zip(samples.path, samples[column], strict=True)}


@pytest.mark.parametrize("layout", ["finger{{subject:02}}/{label}", "{label}/finger{{subject:02}}"])
def test_dated_names_in_a_folder_per_finger_show_both_readings(tmp_path, layout):
    fill(tmp_path, layout.format(label="live"), layout.format(label="fake"), name="2024010{take}_capture.png")
    answers = question(tmp_path).answers
    assert list(answers) == ["'finger01', by its folder", "'20240101', by its name"]
    by_folders, by_names = (read(tmp_path, answer) for answer in answers.values())
    assert sorted(set(by_folders.subject)) == [f"finger0{n}" for n in range(1, 7)]
    assert set(by_names.subject) == {"20240101", "20240102"}
    assert {*by_folders.attack_type, *by_names.attack_type} == {"", "unspecified"}


@pytest.mark.parametrize("name", ["{take}.png", "img_{take}.png", "left_index_{take}.png"])
def test_a_folder_per_subject_needs_no_answer(tmp_path, name):
    samples = read(fill(tmp_path, "live/s{subject}", "fake/latex/s{subject}", name=name))
    assert samples.subject.tolist() == [path.split("/")[-2] for path in samples.path]


def test_one_folder_may_name_a_subject_and_a_class(tmp_path):
    samples = read(fill(tmp_path, "s{subject}_live", "fake_{subject}", name="{take}.png"))
    assert set(samples.subject[samples.is_bonafide]) == {f"s{n}" for n in range(1, 7)}
    assert set(samples.subject[~samples.is_bonafide]) == set("123456")


def test_people_who_gave_only_spoofs_are_no_materials(tmp_path):
    people = {"live": ["ann", "bo", "cy", "di", "ed"], "fake": ["flo", "gus", "hal", "ida", "jo"]}
    build(tmp_path, [f"{label}/{name}/{name}_{n}.png" for label in people for name in people[label] for n in (1, 2)])
    samples = read(tmp_path)
    assert (samples.subject.nunique(), set(samples.attack_type)) == (10, {"", "unspecified"})


def test_a_persons_folder_is_never_a_material(tmp_path):
    build(tmp_path, [f"{label}/{name}/{n}.png" for label in ("live", "fake") for name in ("ann", "bo") for n in (1, 2)])
    samples = read(tmp_path, question(tmp_path).answers["subjects"])
    assert (set(samples.subject), set(samples.attack_type)) == ({"ann", "bo"}, {"", "unspecified"})


@pytest.mark.parametrize(
    "name", ["2024-03-0{take}_p{subject}_x.png", "session{take}_p{subject}.png", "17041{take}_p{subject}.png"]
)
def test_names_that_start_with_no_id_offer_the_next_field(tmp_path, name):
    fill(tmp_path, "live", "fake", name=name)
    assert set(read(tmp_path, question(tmp_path).answers["'p1'"]).subject) == {f"p{n}" for n in range(1, 7)}


def test_a_loose_word_yields_to_a_clear_one(tmp_path):
    samples = read(fill(tmp_path, "live", "fake/original", "fake/augmented"))
    assert by_folder(samples, "is_bonafide") == {"live": True, "original": False, "augmented": False}
    assert set(samples.attack_type) == {"", "unspecified"}


@pytest.mark.parametrize(
    ("folders", "reading", "column", "value"),
    [
        (["live", "fake", "fake/live"], "live fingers", "is_bonafide", True),
        (["live", "fake", "live/latex"], "spoofs", "is_bonafide", False),
        (["live", "fake", "original"], "spoofs", "is_bonafide", False),
        (["fake/fake", "fake/real"], "live fingers", "is_bonafide", True),
        (["fake", "original/mystery"], "spoofs", "is_bonafide", False),
        (["live", "fake", "not_live"], "spoofs", "is_bonafide", False),
        (["live", "latex", "Jelly [2]"], "spoofs of that material", "attack_type", "Jelly [2]"),
        (["train/live", "train/fake", "holdout/live"], "test images", "split", "test"),
        (["train/live", "test/live", "fake"], "training images", "split", "train"),
        (["test/live", "old/fake"], "training images", "split", "train"),
        (["train/live", "train/fake", "train/test/live"], "test images", "split", "test"),
        (["live", "fake", "it's é/live"], "sensors", "sensor", "it's é"),
    ],
)
def test_a_doubtful_folder_is_a_question_that_its_override_settles(tmp_path, folders, reading, column, value):
    fill(tmp_path, *folders)
    samples = read(tmp_path, question(tmp_path).answers[reading])
    is_in_last = samples.path.map(os.path.dirname) == str(tmp_path / folders[-1])
    assert len(samples) == len(folders) * len(TAKES)
    assert samples[column][is_in_last].tolist() == [value] * len(TAKES)


@pytest.mark.parametrize("folders", [["2011/live", "2011/fake", "2015/live"], ["fold1/train/live", "fold2/train/live"]])
def test_editions_and_folds_are_not_pooled_unasked(tmp_path, folders):
    fill(tmp_path, *folders)
    assert set(read(tmp_path, question(tmp_path).answers["nothing that matters"]).sensor) == {"unnamed"}


@pytest.mark.parametrize("stray", ["extras", "."])
def test_images_with_no_class_are_left_out_only_when_told(tmp_path, stray):
    fill(tmp_path, "live", "fake", stray)
    samples = read(tmp_path, question(tmp_path).answers["images to leave out"])
    assert len(samples) == 2 * len(TAKES)
    assert "data.folders.skip" in samples.attrs["notes"][0]


def test_a_listed_folder_that_is_not_there_is_refused(tmp_path):
    with pytest.raises(InputError, match="lists 'hodlout', but no such folder"):
        read(fill(tmp_path, "live", "fake"), "data.folders.test=[hodlout]")


def test_eval_is_the_test_set_and_dev_validation(tmp_path):
    samples = read(fill(tmp_path, "live/train", "live/dev", "live/eval"))
    assert by_folder(samples, "split") == {"train": "train", "dev": "val", "eval": "test"}


def test_plurals_and_materials_name_a_class(tmp_path):
    samples = read(fill(tmp_path, "Lives", "Spoofs", "Wood_Glue", "fake-latex"))
    materials = {"Lives": "", "Spoofs": "unspecified", "Wood_Glue": "wood_glue", "fake-latex": "latex"}
    assert by_folder(samples, "attack_type") == materials
    assert samples.is_bonafide.tolist() == (samples.attack_type == "").tolist()


def test_unknown_sensors_are_named_and_must_be_chosen(tmp_path):
    root = fill(tmp_path / "data", "Futronic/live", "Futronic/fake", "Secugen/live", "Secugen/fake")
    result = run_fld("train", "data=folder", f"data.root={root}", *TINY, f"out={tmp_path}/out")
    assert result.status == 1
    assert "several sensors: Futronic, Secugen" in result.err and "data.sensor=all" in result.err
    for choice in ("data.sensor=all", "data.sensor=futronic"):
        assert read(root, choice).groupby("sensor").size().tolist() == [24, 24]


def test_a_pasted_override_gets_through_the_real_command(own_prints, tmp_path):
    (own_prints / "Testing").rename(own_prints / "held out (é's)")
    audit = ["audit", "data=folder", f"data.root={own_prints}", f"out={tmp_path}/audit"]
    asked = run_fld(*audit)
    assert asked.status == 1 and "No findings" not in asked.out
    (line,) = [line for line in asked.err.splitlines() if "test images: " in line]
    assert "No findings" in run_fld(*audit, *shlex.split(line.partition(": ")[2])).out
    assert pd.read_csv(tmp_path / "audit/samples.csv").split.value_counts().to_dict() == {"train": 42, "test": 24}


@pytest.mark.parametrize(
    ("sensor", "stated", "expected"),
    [
        ("Biometrika", None, []),
        ("Sagem", None, ["fingers shared"]),
        ("Sagem", True, []),
        ("New", None, ["ids recur in test"]),
    ],
)
def test_whether_ids_restart_depends_on_the_sensor(tmp_path, sensor, stated, expected):
    fill(tmp_path, f"Training/{sensor}Train/Live", f"Testing/{sensor}Test/Live", name="10000{subject}a_2011_{take}.png")
    samples = read(tmp_path, data="livdet2011").assign(is_official=True)
    assert marks(samples, config("livdet2011") | {"ids_restart": stated}) == expected


def test_system_folders_and_a_symlink_to_itself_do_no_harm(tmp_path, monkeypatch):
    fill(tmp_path, "live", "fake", "lost+found")
    (tmp_path / "live/self").symlink_to("self")
    scandir, locked = os.scandir, ["lost+found"]

    def as_a_plain_user(folder):  # root can read any folder
        if os.fspath(folder).endswith(tuple(locked)):
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", as_a_plain_user)
    assert len(read(tmp_path)) == 2 * len(TAKES)
    locked.append("fake")
    with pytest.raises(InputError, match=r"cannot list the folder .*fake, which may hold images"):
        read(tmp_path)


def test_the_description_counts_each_split_and_shows_a_subject(tmp_path):
    samples = read(fill(tmp_path, "HiScan/train/live", "HiScan/train/fake/latex", "HiScan/test/live"))
    assert describe(samples).splitlines() == [
        "Read 36 images; sensor HiScan at 1000 dpi",
        "  train  12 live of 6 subjects; 12 spoof of 6 subjects (latex)",
        "  test   12 live of 6 subjects; 0 spoof",
        f"  Subject '1' is that of {tmp_path}/HiScan/test/live/1_1.png",
    ]
