from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fld.launch.request import Request
from fld.samples.loading import load_samples
from fld.samples.stated import Stated
from fld.samples.synthetic import LAYOUTS
from fld.samples.tree import Tree
from tests.helpers import TINY, launch, run_fld

LIVE = ""
# data, path, sensor, subject, split, material
PATHS = [
    ("livdet2009", "Training/Biometrika/Alive/12_7_1.tif", "Biometrika", "12", "train", LIVE),
    ("livdet2009", "Testing/Identix/Spoof/PlayDoh/0012345_R1_3/0s.bmp", "Identix", "0012345", "test", "playdoh"),
    ("livdet2009", "Testing/CrossMatch/Alive/0012345_R1_3/2s.bmp", "CrossMatch", "0012345", "test", LIVE),
    ("livdet2011", "Training/BiometrikaTrain/Spoof/EcoFlex/57_3.png", "Biometrika", "57", "train", "ecoflex"),
    ("livdet2011", "Testing/DigitalTest/Live/1234567_20110301120000_R1_5_FG08_01_05.bmp", "DigitalPersona", "1234567", "test", LIVE),
    ("livdet2011", "Training/SagemTrain/Spoof/Latex/100001a_2011_R1_4.png", "Sagem", "100001a", "train", "latex"),
    ("livdet2013", "Testing/ItaldataTest/Spoof/Gelatin/021.1TrrLmdlItd.png", "Italdata", "021", "test", "gelatin"),
    ("livdet2013", "Training/BiometrikaTrain/Live/0021.3TrrLmdlBmk.png", "Biometrika", "021", "train", LIVE),
    ("livdet2013", "Training/BiometrikaTrain/Live/021.TrrLmdlBmk.png", "Biometrika", "021", "train", LIVE),
    ("livdet2013", "Training/SwipeTrain/Spoof/BodyDouble/1234567_R5_1.bmp", "Swipe", "1234567", "train", "body_double"),
    ("livdet2015", "Training/Hi_Scan/Fake/Ecoflex 00-50/021_6_5.bmp", "HiScan", "021", "train", "ecoflex"),
    ("livdet2015", "Testing/Digital_Persona/Fake/Liquid Ecoflex/002_0_0.PNG", "DigitalPersona", "002", "test", "liquid_ecoflex"),
    ("livdet2015", "Training/Time_Series/Fake/Body Double/7_R1_0.bmp", "TimeSeries", "7", "train", "body_double"),
    ("livdet2017", "testGreenBit/021_30_0/Live/pres_A_01/FLAT_THUMB_LEFT.bmp", "GreenBit", "021", "test", LIVE),
    ("livdet2017", "trainDigitalPersona/021_30_0/Fake/Liquid_Ecoflex_01/A.bmp", "DigitalPersona", "021", "train", "liquid_ecoflex"),
    ("livdet2017", "testOrcathus/Orcathus/021_30_0/Fake/Gelatine_02/A.png", "Orcanthus", "021", "test", "gelatin"),
    ("livdet2019", "testOrcathus/021_30_0/Fake/Mix1_02/0/A.png", "Orcanthus", "021", "test", "Mix1"),
    ("livdet2021", "GreenBit/4_30_0/Fake/FLAT_INDEX_LEFT_1.png", "GreenBit", "4", "", "unspecified"),
    ("livdet2023", "Dermalog/4_0_30/LIVE/LEFT_INDEX (3).jpg", "Dermalog", "4", "", LIVE),
    ("atvs", "DS_WithCooperation/u02/original/u02_o_fo_li_01.bmp", "optical", "u02", "", LIVE),
    ("atvs", "DS_WithoutCooperation/u02/fake/u02_f_fc_rm_04.bmp", "capacitive", "u02", "", "unspecified"),
    ("folder", "2015/HiScan/Train/Spoof/Latex/3_1.png", "HiScan", "3", "train", "latex"),
    ("folder", "train_live/3_1(1).png", "unnamed", "3", "train", LIVE),
    ("folder", "test_spoof/x.png", "unnamed", "", "test", "unspecified"),
    ("folder", "liveness/fake/live_1.png", "unnamed", "", "", "unspecified"),
    ("folder", "latest/Bona Fide/é [1]_2.jpeg", "unnamed", "é [1]", "", LIVE),
    ("folder", "MyScanner/validation/real/1_1.png", "MyScanner", "1", "val", LIVE),
]  # fmt: skip


def scan(root, *files, data="folder"):
    for file in files:
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).touch()
    return load_samples(Request("audit", [f"data={data}", f"data.root={root}"]).jobs()[0].values["data"])


@pytest.mark.parametrize(("data", "path", "sensor", "subject", "split", "material"), PATHS)
def test_real_layouts(tmp_path, data, path, sensor, subject, split, material):
    (row,) = scan(tmp_path / "live" / "root", path, data=data).itertuples()
    assert (row.sensor, row.subject, row.split, row.attack_type) == (sensor, subject, split, material)
    assert row.is_bonafide == (material == LIVE)
    assert (row.dpi == 1000) == (sensor == "HiScan")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_synthetic_prints_in_each_layout_are_scanned_whole(tmp_path, layout):
    run_fld("synthesize", tmp_path, "--layout", layout, "--subjects", 2, 1, "--size", 96, 96)
    samples = scan(tmp_path, data=layout)
    assert len(samples) == 2 * (2 * 6 + 8)
    assert samples.groupby(["sensor", "is_bonafide"]).size().tolist() == [10] * 4
    assert samples.subject.nunique() == (2 if layout == "livdet2011" else 3)


def test_whatever_is_left_out_is_counted(tmp_path, capsys):
    junk = ["live/Thumbs.db", "live/._1_1.png", "__MACOSX/live/1_1.png"]
    assert len(scan(tmp_path, "live/1_1.png", "live/1_1.raw", "fake/1_1.png", "logo.bmp", *junk)) == 2
    messages = capsys.readouterr().err
    assert "Left out 1 images in no live or fake folder: logo.bmp" in messages
    assert "Left out 3 files" in messages  # hidden folders are not entered


def test_symlinked_folders_are_followed_but_not_their_loops(tmp_path):
    scan(tmp_path / "store", "live/1_1.png")
    (tmp_path / "root").mkdir()
    (tmp_path / "root/fake").symlink_to(tmp_path / "store/live")
    (tmp_path / "store/live/loop").symlink_to(tmp_path / "root")
    assert scan(tmp_path / "root").is_bonafide.tolist() == [False]


@given(
    split=st.sampled_from(["train", "Training", "TEST", "testing"]),
    label=st.sampled_from(["Live", "alive", "FAKE", "Spoof"]),
    form=st.sampled_from(["{s}/Hi_Scan/{c}", "HiScan/{s}/{c}", "{s}HiScan/{c}", "hi-scan/{s}_{c}", "HISCAN{s}/{c}"]),
    parent=st.sampled_from(["liveness", "fakery", "contest", "2015", "olive", "restrain"]),
)
def test_whole_names_decide_in_any_arrangement(split, label, form, parent):
    parts = (parent, *form.format(s=split, c=label).split("/"))
    (row,) = Tree({"HiScan": {}}, Stated(None)).read(Path("/root"), {parts: ["1_1.png"]}).itertuples()
    assert (row.sensor, row.is_bonafide) == ("HiScan", "live" in label.lower())
    assert split.lower().startswith(row.split or "?")


@pytest.mark.parametrize(
    ("overrides", "said"),
    [
        (["data.root={root}/nowhere"], "is not a folder"),
        (["data.root={root}/Alpha/Testing/Live"], "it holds 10_1.png"),
        (["data.root={root}", "data.sensor=Gamma"], "no sensor 'Gamma' in the data; found Alpha, Beta"),
        (["data.root={root}"], "python -m fld.train -m data=folder"),
        ([], "data.root=FOLDER"),
    ],
)
def test_a_wrong_root_or_sensor_says_what_is_there(prints, tmp_path, overrides, said):
    result = run_fld("train", "data=folder", *(o.format(root=prints) for o in overrides), f"out={tmp_path}/out")
    assert result.status == 1
    assert said in result.err
    assert not (tmp_path / "out").exists()


def test_time_series_is_only_chosen_by_name(tmp_path):
    root = tmp_path / "data"
    run_fld("synthesize", root, "--layout", "livdet2015", "--subjects", 5, 1, "--size", 96, 96)
    (root / "Training/GreenBit").rename(root / "Training/Time_Series")
    (root / "Testing/GreenBit").rename(tmp_path / "elsewhere")
    data = ["data=livdet2015", f"data.root={root}", *TINY]
    (pooled,) = launch("train", tmp_path / "all", *data, "data.sensor=all")
    (named,) = launch("train", tmp_path / "named", *data, "data.sensor=time_series")
    assert set(pooled.samples().sensor) == {"DigitalPersona"}
    assert pd.crosstab(named.samples().subject, named.samples().split).astype(bool).sum(axis=1).max() == 1
