import re
import shutil

import pytest

from tests.helpers import QUICK, launch, results, run_fld


@pytest.fixture(scope="module")
def contest(prints, tmp_path_factory):
    """One setting that learns and one that cannot, with three seeds each."""
    out = tmp_path_factory.mktemp("contest")
    job = ["data.size=[128,128]", "data.test_subjects=12", "image_size=128", "epochs=6", "batch_size=8", "logger=csv"]
    launch("train", out, "-m", *job, "lr=1e-12,0.001", "seed=0,1,2")
    return out


def test_the_first_screen_names_the_winner_and_whether_its_lead_is_real(contest):
    page = (contest / "report.html").read_text()
    assert "lr=0.001 wins on validation, and its lead is real" in page
    assert page.index("Synthetic prints") < page.index("wins on validation") < page.index("<table")


def test_seeds_fold_into_mean_and_spread_in_every_format(contest):
    aces = 100 * results(contest).query("lr == 0.001").test_ace
    assert f"{aces.mean():.2f} ± {aces.std():.2f}" in (contest / "report.md").read_text().splitlines()[2]
    assert rf"{aces.mean():.2f} $\pm$ {aces.std():.2f}" in (contest / "report.tex").read_text()


def test_the_report_is_one_offline_file_without_pixels(contest):
    sources = re.findall(r'(?:src|href)="([^"#][^",]*)', (contest / "report.html").read_text())
    assert set(sources) == {"data:image/svg+xml;base64"} and len(sources) == 6


def test_equal_settings_are_within_noise_and_a_repeated_job_is_not_a_second_seed(tiny, tmp_path):
    launch("train", tmp_path / "a", *tiny, "lr=1e-9")
    launch("train", tmp_path / "b", "-m", *tiny, "lr=1e-9,2e-9")
    assert run_fld("report", tmp_path / "a", tmp_path / "b", "--output", tmp_path / "both.html").status == 0
    page = (tmp_path / "both.html").read_text()
    assert "every difference is within noise" in page and "2 jobs" in page and "One seed" in page


def test_only_runs_with_validation_on_the_same_images_are_ranked(tiny, tmp_path):
    launch("train", tmp_path, "-m", *tiny, "split=official,subject,random_80_20", "lr=0.01,0.001")
    ranks = results(tmp_path).groupby("split")["rank"].agg(lambda ranks: sorted(ranks.dropna())).to_dict()
    assert ranks == {"official": [1, 2], "subject": [1, 2], "random_80_20": []}
    assert "The same fingers are in training and test" in (tmp_path / "report.html").read_text()


def test_published_figures_appear_only_where_data_and_split_match(tmp_path):
    root = tmp_path / "data"
    run_fld("synthesize", root, "--layout", "livdet2015", "--subjects", 4, 1, "--size", 96, 96)

    def shows_published(split):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        launch("train", tmp_path / "out", "data=livdet2015", f"data.root={root}", "data.sensor=GreenBit", *QUICK, split)
        return "<td>99.50</td>" in (tmp_path / "out/report.html").read_text()

    assert not shows_published("split=random_80_20")
    (root / "SYNTHETIC.txt").unlink()
    assert shows_published("split=random_80_20") and not shows_published("split=official")


def test_a_folder_without_runs_is_an_error(tmp_path):
    assert "holds no runs" in run_fld("report", tmp_path).err
