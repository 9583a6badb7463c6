import html
import json
import re
import shutil
from itertools import product

import pytest

from fld.runs.ranking import Ranking
from fld.runs.results import job_table
from tests.helpers import QUICK, launch, results, run_fld, runs_in
from tests.reporting.written_runs import KEPT_EPOCH, samples_of, write_run


def page_of(*folders):
    """Without the plotting library, in which any word can be found."""
    result = run_fld("report", *folders, "--output", folders[0] / "report.html")
    assert result.status == 0, result.err
    return (folders[0] / "report.html").read_text().partition('<script id="plotly">')[0]


def words_of(page):
    return " ".join(html.unescape(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", page)).split())


def charts_of(page):
    return [json.loads(text) for text in re.findall(r'<script type="application/json">(.*?)</script>', page)]


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    """Nine settings. The one that is best on validation is the worst on the test images."""
    out = tmp_path_factory.mktemp("grid")
    for number, (lr, dropout) in enumerate(product([0.1, 0.01, 0.001], [0.1, 0.2, 0.3])):
        val, test = (9, 1) if number == 4 else (0.5, 6)
        facts = {"guard_refused": {"val": 0.0, "test": 0.125}, "marks": ["debug", "of a later version"]}
        write_run(out, {"lr": lr, "dropout": dropout}, val=val, test=test, noise=number, facts=facts)
    return runs_in(out), page_of(out)


def test_the_first_screen_says_what_was_run_and_what_to_take(grid):
    runs, page = grid
    first_screen = words_of(page.partition("<table")[0])
    for fact in [
        "fld train: 9 jobs of resnet34, varying lr, dropout",
        "Data: folder /prints; sensor Alpha; split official. 60 training images of 10 subjects",
        "Synthetic prints",
        "A debug run",
        "Marked: of a later version",
        "Take lr=0.01, dropout=0.2",
        "the guard would refuse 12.50%",
        "Threshold 0.5",
        f"Run folder {runs[4].path}",
        "To repeat fld train lr=0.01 dropout=0.2",
        "BPCER : live prints rejected",
    ]:
        assert fact in first_screen


def test_only_validation_shades_the_heat_map_and_the_winner_is_marked(grid):
    validation, test = re.findall(r'(?s)<table class="heat">.*?</table>', grid[1])[:2]
    shades = [float(shade) for shade in re.findall(r"rgba\(.*, ([\d.]+)\)", validation)]
    assert len(shades) == 9 and shades.index(min(shades)) == 4
    assert re.findall(r'<td class="(\w*)"', validation) == ["", "", "", "", "first", "", "", "", ""]
    assert "rgba" not in test and "Test: not for choosing" in grid[1]


def test_a_pruned_setting_keeps_its_square(tmp_path):
    for lr, dropout in product([1, 2], [0.1, 0.2]):
        write_run(tmp_path, {"lr": lr, "dropout": dropout}, end="pruned" if (lr, dropout) == (1, 0.1) else "")
    assert "dropout=0.1 dropout=0.2 lr=1 pruned " in words_of(page_of(tmp_path))


def test_validation_picks_a_third_key_within_each_square(tmp_path):
    for lr, dropout, epochs in product([1, 2], [0.1, 0.2], [5, 9]):
        write_run(tmp_path, {"lr": lr, "dropout": dropout, "epochs": epochs}, val=epochs / 2, test=9 - epochs)
    heat_map = words_of(page_of(tmp_path)).partition("Swept settings on validation")[2].partition("Swept")[0]
    assert "Validation picked epochs" in heat_map and heat_map.count("epochs=9") == 4


def test_the_rates_at_one_percent_are_printed_with_intervals(grid):
    figures = grid[0][4].metrics["test"]
    for name in ("bpcer100", "tdr1"):
        low, high = figures["intervals"][name]
        row = re.search(rf"(?s)>{name.upper()}<.*?</tr>", grid[1])[0]
        assert words_of(row).endswith(f"{100 * figures[name]:.2f} {100 * low:.1f} to {100 * high:.1f}")


def test_every_job_has_its_curve_with_the_kept_epoch_marked(grid):
    traces = charts_of(grid[1])[0]["data"]
    assert len(traces) == 9
    for trace in traces:
        assert [epoch for epoch, size in zip(trace["x"], trace["marker"]["size"], strict=True) if size] == [KEPT_EPOCH]
    assert traces[-1]["y"] == pytest.approx(100 * grid[0][4].history().val_ace, abs=1e-5)


def test_nothing_is_claimed_about_pairs_without_rank_1(tmp_path):
    for lr in (1, 2, 3):
        write_run(tmp_path, {"lr": lr}, val=3, noise=lr)
    words = words_of(page_of(tmp_path))
    assert "Validation cannot tell 2 other settings from rank 1" in words and "tested against rank 1 alone" in words
    assert "every difference" not in words.lower() and "Take lr" not in words


def test_seeds_fold_into_mean_and_spread_and_each_has_its_own_row_and_counts(tmp_path):
    runs = [write_run(tmp_path, {"seed": seed}, val=1, noise=seed) for seed in range(3)]
    words = words_of(page_of(tmp_path))
    aces = 100 * job_table(Ranking(runs)).test_ace
    assert f"{aces.mean():.2f} ± {aces.std():.2f}" in (tmp_path / "report.md").read_text().splitlines()[2]
    assert rf"{aces.mean():.2f} $\pm$ {aces.std():.2f}" in (tmp_path / "report.tex").read_text()
    for seed, run in enumerate(runs):
        rejected, accepted = (round(30 * run.metrics["test"][name]) for name in ("bpcer", "apcer_pooled"))
        assert (
            f"seed={seed} accepted rejected live {30 - rejected} {rejected} spoof {accepted} {30 - accepted}" in words
        )
        assert f" {seed} {100 * run.metrics['val']['ace']:.2f} " in words.partition("Each seed and fold")[2]


def test_a_search_shows_its_trials_and_no_test_figures(tmp_path):
    samples = samples_of().query("split != 'test'")
    for trial, end in enumerate(["", "", "pruned"]):
        write_run(tmp_path, {"lr": 1 / (7 + trial)}, val=1 + trial, samples=samples, job={"trial": trial}, end=end)
    page = page_of(tmp_path)
    assert [float(trace["x"][0]) for trace in charts_of(page)[0]["data"]] == [1 / 7, 1 / 8]
    assert "lr=0.1429" in page and "lr=0.1111 (pruned)" in page and "Test" not in words_of(page)


def test_names_stay_text(tmp_path):
    for name in ("<b>x</script>", "y"):
        write_run(tmp_path, {"model": name, "lr": len(name)})
    page = page_of(tmp_path)
    assert "<b>x" not in page and "&lt;b&gt;x" in page
    assert "model=&lt;b&gt;x&lt;/script&gt;, lr=13" in [trace["name"] for trace in charts_of(page)[0]["data"]]


def test_a_users_files_are_left_alone_and_named(tmp_path):
    write_run(tmp_path)
    for name in ("notes.md", "report.html"):
        (tmp_path / name).write_text("mine")
    for _ in range(2):
        result = run_fld("report", tmp_path, "-o", tmp_path / "notes.html")
        assert result.status == 0 and "notes.md alone" in result.err and "notes.tex" in result.out
    assert "is not as fld wrote it" in run_fld("report", tmp_path).err
    assert (tmp_path / "notes.md").read_text() == (tmp_path / "report.html").read_text() == "mine"


def test_a_launch_keeps_a_users_tex_file_and_is_no_second_seed_of_another(tiny, tmp_path):
    (tmp_path / "report.tex").write_text("my paper")
    launch("train", tmp_path, *tiny)
    assert (tmp_path / "report.tex").read_text() == "my paper" and "ACE" in (tmp_path / "report.md").read_text()
    probe = [each for each in tiny if not each.startswith("epochs")]
    launch("probe", tmp_path / "probe", *probe)
    words = words_of(page_of(tmp_path))
    assert "fld train, fld probe: 2 jobs" in words and "seeds" not in words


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
        return ">99.50</td>" in (tmp_path / "out/report.html").read_text()

    assert not shows_published("split=random_80_20")
    (root / "SYNTHETIC.txt").unlink()
    assert shows_published("split=random_80_20") and not shows_published("split=official")


def test_a_folder_without_runs_is_an_error(tmp_path):
    assert "holds no runs" in run_fld("report", tmp_path).err
