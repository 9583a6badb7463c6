import numpy as np
import pytest
from scipy.stats import norm

from fld.metrics.comparison import ace_shares, holm, paired_p_value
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
    assert all(low == 0 and high > 0.02 for low, high in summarise(table, 0.5)["intervals"].values())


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


def test_the_paired_test_holds_its_level_and_finds_a_real_difference():
    random = np.random.default_rng(0)

    def p_value(rate):
        first, second = simulated(random, 20, 0.1, 0.6), simulated(random, 20, rate, 0.6)
        return paired_p_value(first, ace_shares(first, 0)[None], ace_shares(second, 0)[None])

    assert np.mean([p_value(0.1) < 0.05 for _ in range(150)]) < 0.09
    assert np.mean([p_value(0.35) < 0.05 for _ in range(20)]) > 0.9


def test_a_difference_within_the_spread_of_seeds_is_noise():
    table = simulated(np.random.default_rng(0), 100, 0.05, 0)
    steady, erratic = (np.array([ace_shares(table, threshold) for threshold in seeds]) for seeds in ([0, 0.01], [0, 2]))
    assert paired_p_value(table, steady[:1], erratic[1:]) < 0.05 < paired_p_value(table, steady, erratic)


def test_holm():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
