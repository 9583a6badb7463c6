import bob.measure
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from fld.errors import InputError
from fld.metrics.rates import rates
from fld.metrics.scores import liveness
from fld.metrics.thresholds import Criterion
from tests.helpers import score_table

KNOWN = score_table(
    [0.9, 0.8, 0.7, 0.5, 0.4], gelatine=[0.1, 0.2, 0.3, 0.5], latex=[0.05, 0.15, 0.25, 0.35, 0.45, 0.48]
)
tied_scores = st.lists(st.integers(0, 20).map(lambda step: step / 20), min_size=1, max_size=40)
tables = st.builds(score_table, tied_scores, a=tied_scores, b=tied_scores)
thresholds = st.integers(0, 20).map(lambda step: step / 20)


def test_known_values():
    figures = rates(KNOWN, 0.5)
    expected = {"apcer": 0.25, "apcer_pooled": 0.1, "bpcer": 0.2, "ace": 0.15, "eer": 0.2, "bpcer10": 0.4, "tdr1": 0.7}
    assert {name: figures[name] for name in expected} == pytest.approx(expected)
    assert figures["apcer_per_material"] == {"gelatine": 0.25, "latex": 0}


@given(tables, thresholds)
def test_agreement_with_scikit_learn(table, threshold):
    is_spoof, is_rejected, figures = ~table.is_bonafide, table.score < threshold, rates(table, threshold)
    assert figures["accuracy"] == pytest.approx(sk.accuracy_score(is_spoof, is_rejected))
    assert (figures["precision"] or 0) == pytest.approx(sk.precision_score(is_spoof, is_rejected, zero_division=0))
    assert figures["recall"] == pytest.approx(sk.recall_score(is_spoof, is_rejected))
    assert figures["f1"] == pytest.approx(sk.f1_score(is_spoof, is_rejected))
    assert figures["auc"] == pytest.approx(sk.roc_auc_score(is_spoof, -table.score))
    bpcer, detected, _ = sk.roc_curve(is_spoof, -table.score, drop_intermediate=False)
    assert figures["tdr1"] == pytest.approx(detected[bpcer <= 0.01].max())


@given(tables, thresholds)
def test_agreement_with_bob(table, threshold):
    live, spoofs, a, b = (
        np.array(table.score[rows])
        for rows in (table.is_bonafide, ~table.is_bonafide, table.attack_type == "a", table.attack_type == "b")
    )
    figures = rates(table, threshold)
    assert (figures["apcer_pooled"], figures["bpcer"]) == pytest.approx(bob.measure.farfrr(spoofs, live, threshold))

    candidates = [*np.unique(table.score), 2.0]
    points = [bob.measure.farfrr(spoofs, live, candidate) for candidate in candidates]
    closest = min(abs(far - frr) for far, frr in points)
    equal_errors = [(far + frr) / 2 for far, frr in points if abs(far - frr) < closest + 1e-9]
    assert any(figures["eer"] == pytest.approx(rate) for rate in equal_errors)
    if np.ptp(equal_errors) == 0:  # where two points are equally close, rounding decides bob's choice
        assert figures["eer"] == pytest.approx(bob.measure.eer(spoofs, live))

    worst = [max(bob.measure.farfrr(material, live, candidate)[0] for material in (a, b)) for candidate in candidates]
    for name, target in (("bpcer10", 0.1), ("bpcer20", 0.05), ("bpcer100", 0.01)):
        assert figures[name] == pytest.approx(
            min(frr for apcer, (_, frr) in zip(worst, points, strict=True) if apcer <= target)
        )


def test_failed_images_are_rejected_at_every_threshold():
    figures = rates(score_table([0.9, np.nan], a=[np.nan, 0.1]), threshold=0)
    assert (figures["frej"], figures["bpcer"], figures["apcer"], figures["bpcer100"]) == (0.5, 0.5, 0.5, 0.5)


def test_one_class_gives_the_rates_that_exist():
    live, spoofs = rates(score_table([0.9, 0.1]), 0.5), rates(score_table(a=[0.9, 0.1]), 0.5)
    assert (live["bpcer"], live["apcer"], live["ace"], live["eer"], live["auc"]) == (0.5, None, None, None, None)
    assert (spoofs["bpcer"], spoofs["apcer"], spoofs["ace"]) == (None, 0.5, None)


def test_confident_scores_do_not_tie():
    assert len(set(liveness(np.float32([-30, -25, 110, 120])))) == 4


@given(tables, st.sampled_from([0.01, 0.1, 0.3]))
def test_fitted_thresholds_meet_their_target_at_the_least_cost(table, target):
    everywhere = [rates(table, threshold) for threshold in [*np.unique(table.score), 2]]
    for kind, other in (("apcer", "bpcer"), ("bpcer", "apcer_pooled")):
        fitted = rates(table, Criterion.parse(f"{kind}:{target}").fit(table))
        assert fitted[kind] <= target
        assert fitted[other] == min(figures[other] for figures in everywhere if figures[kind] <= target)
    assert rates(table, Criterion.parse("eer").fit(table))["ace"] == pytest.approx(everywhere[0]["eer"])


def test_a_threshold_lies_midway_between_separable_classes():
    assert Criterion.parse("eer").fit(score_table([0.9, 0.8], a=[0.1, 0.2])) == 0.5


def test_too_few_images_for_a_target_are_reported():
    assert "300 spoofs of each material, not 4" in Criterion.parse("apcer:1%").caveat(KNOWN)
    assert Criterion.parse("bpcer:0.6").caveat(KNOWN) is None


@pytest.mark.parametrize("setting", ["best", "apcer:5", "bpcer:", "nan"])
def test_bad_thresholds_are_refused(setting):
    with pytest.raises(InputError):
        Criterion.parse(setting)
