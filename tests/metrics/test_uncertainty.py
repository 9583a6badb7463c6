import numpy as np
import pytest
from scipy.stats import norm

from fld.metrics.bootstrap import Bootstrap
from fld.metrics.comparison import Estimate, holm, paired_p_value
from fld.metrics.figures import RATES
from fld.metrics.monitor import MONITORS
from fld.metrics.rates import rates
from fld.metrics.scores import liveness
from fld.metrics.summary import summarise
from tests.helpers import score_table


def simulated(random, subjects, rate, correlation, images=8):
    """Normal scores around 0 with a true error `rate` in each class, part of whose variance belongs to the subject."""
    noise = np.sqrt(correlation) * random.normal(size=(2, subjects, 1))
    noise = (noise + np.sqrt(1 - correlation) * random.normal(size=(2, subjects, images))).reshape(2, -1)
    ids = np.repeat(np.arange(2 * subjects), images).astype(str)
    return score_table(noise[0] + norm.isf(rate), a=noise[1] - norm.isf(rate), subjects=ids)


@pytest.mark.parametrize(("subjects", "rate", "correlation"), [(20, 0.1, 0.6), (40, 0.05, 0.5), (40, 0.2, 0.1)])
def test_intervals_cover_the_true_rate_about_95_times_in_100(subjects, rate, correlation):
    random = np.random.default_rng(0)
    found = [summarise(simulated(random, subjects, rate, correlation), 0)["intervals"] for _ in range(200)]
    coverage = {
        name: np.mean([each[name][0] <= rate <= each[name][1] for each in found])
        for name in ("ace", "bpcer", "apcer", "eer")
    }
    assert all(0.91 <= share <= 0.99 for share in coverage.values()), coverage


def test_zero_errors_do_not_give_zero_width():
    table = score_table([0.9] * 100, a=[0.1] * 100, subjects=np.repeat(range(20), 10).astype(str))
    assert all(high - low > 0.02 for low, high in summarise(table, 0.5)["intervals"].values())


def test_errors_of_one_subject_give_a_wider_interval_than_scattered_ones():
    def width(subjects):
        return np.ptp(
            summarise(score_table([0.1] * 20 + [0.9] * 380, subjects=subjects.astype(str)), 0.5)["intervals"]["bpcer"]
        )

    assert width(np.arange(400) // 20) > 1.5 * width(np.arange(400) % 20)


def test_many_independent_images_give_the_binomial_interval():
    table = score_table(np.random.default_rng(0).random(50_000))
    assert np.ptp(summarise(table, 0.1)["intervals"]["bpcer"]) == pytest.approx(
        2 * 1.96 * np.sqrt(0.09 / 50_000), rel=0.15
    )


def test_every_headline_rate_and_material_has_an_interval_around_it():
    random = np.random.default_rng(0)
    table = score_table([np.nan, *random.normal(2, size=999)], a=random.normal(size=500), b=random.normal(-1, size=500))
    figures = summarise(table, 1)
    assert set(figures["intervals"]) == {*RATES, "accuracy"}
    assert all(low <= figures[name] <= high < low + 0.5 for name, (low, high) in figures["intervals"].items())
    for material, rate in figures["apcer_per_material"].items():
        binomial = 2 * 1.96 * np.sqrt(rate * (1 - rate) / 500)
        assert np.ptp(figures["intervals_per_material"][material]) == pytest.approx(binomial, rel=0.25)


def test_few_live_images_cannot_vouch_for_the_rate_at_one_percent():
    def lowest(images):
        return summarise(score_table([0.9] * images, a=[0.1] * 1000), 0.5)["intervals"]["tdr1"][0]

    assert lowest(100) == 0 and lowest(1000) > 0.99


def estimate(rate, *tables):
    scored = [table.assign(score=liveness(-table.score), path="") for table in tables]
    figures = np.array([rates(table, 0.5)[rate] for table in scored])
    return Estimate.of(rate, figures, [(table, 0.5) for table in scored])


@pytest.mark.parametrize("rate", MONITORS)
def test_draws_centre_on_the_figure_itself(rate):
    table = simulated(np.random.default_rng(0), 200, 0.1, 0)
    table["score"] = liveness(-table.score)
    assert Bootstrap(table, 0.5, 100, prior=0).draws(rate).mean() == pytest.approx(rates(table, 0.5)[rate], abs=0.02)


@pytest.mark.parametrize(("rate", "subjects"), [("ace", 20), ("eer", 9), ("tdr1", 9), ("loss", 9)])
def test_the_paired_test_holds_its_level(rate, subjects):
    random = np.random.default_rng(0)
    pairs = [[estimate(rate, simulated(random, subjects, 0.1, 0.6)) for _ in range(2)] for _ in range(80)]
    assert np.mean([paired_p_value(*pair) < 0.05 for pair in pairs]) < 0.09


def test_the_paired_test_finds_a_real_difference():
    random = np.random.default_rng(0)
    pairs = [[estimate("ace", simulated(random, 20, rate, 0.6)) for rate in (0.1, 0.35)] for _ in range(20)]
    assert np.mean([paired_p_value(*pair) < 0.05 for pair in pairs]) > 0.9


def test_pairing_finds_a_difference_that_the_intervals_hide():
    table = simulated(np.random.default_rng(0), 40, 0.2, 0.8)
    worse = table.assign(score=table.score + np.where(table.is_bonafide, -0.2, 0.2))
    assert summarise(worse, 0)["ace"] < summarise(table, 0)["intervals"]["ace"][1]
    assert paired_p_value(estimate("ace", table), estimate("ace", worse)) < 0.01


def test_a_difference_within_the_spread_of_seeds_is_noise():
    table = simulated(np.random.default_rng(0), 100, 0.05, 0)
    near, far = (table.assign(score=table.score - shift) for shift in (0.01, 2))
    assert paired_p_value(estimate("ace", table), estimate("ace", far)) < 0.05
    assert paired_p_value(estimate("ace", table, near), estimate("ace", table, far)) > 0.05


def test_holm():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
