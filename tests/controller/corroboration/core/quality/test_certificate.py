import math
from itertools import islice
from random import Random

import pytest

from controller.corroboration.core.quality import Audit, certify
from controller.corroboration.core.quality.binomial import chance_of_at_most, share_interval
from controller.corroboration.core.quality.certificate import CONFIDENCE, _schedule

CONFIDENCES = [number / 1000 for number in range(1000)]


def audits(count, chance_right, seed=0):
    random = Random(seed)
    return [
        Audit(c, random.random() < chance_right(c)) for c in random.choices(CONFIDENCES, k=count)
    ]


def test_binomial_chances_and_intervals_are_exact():
    exact = sum(math.comb(200, k) * 0.1**k * 0.9 ** (200 - k) for k in range(15))
    assert chance_of_at_most(14, 200, 0.1) == pytest.approx(exact)
    assert chance_of_at_most(10_000, 100_000, 0.1) == pytest.approx(0.5, abs=0.01)
    assert share_interval(8, 10, 0.95) == pytest.approx((0.4439, 0.9748), abs=1e-4)
    assert share_interval(10, 10, 0.9) == pytest.approx((0.05**0.1, 1))
    assert share_interval(0, 0, 0.9) == (0, 1)


def test_all_tests_together_risk_no_more_than_is_promised():
    assert sum(risk for _, risk in islice(_schedule(0.1), 200)) <= 1 - CONFIDENCE + 1e-9


def test_a_board_just_under_the_target_is_seldom_certified_however_often_it_is_tested():
    certified = 0
    for seed in range(100):
        drawn = audits(800, lambda _: 0.895, seed)
        sizes = (60, 100, 150, 200, 300, 400, 800)
        certified += any(certify(drawn[:n], CONFIDENCES, 0.9).threshold is not None for n in sizes)
    assert certified <= 10


def test_the_threshold_stops_before_the_precision_falls_short():
    # Precision is 0.9 at a threshold of 0.375.
    certificate = certify(audits(200, lambda c: 1.0 if c >= 0.5 else 0.5), CONFIDENCES, 0.9)
    assert 0.375 < certificate.threshold <= 0.5
    assert (
        certificate.interval.low
        < certificate.right / certificate.promoted
        <= certificate.interval.high
    )


@pytest.mark.parametrize(("precision", "first"), [(0.8, 30), (0.9, 60), (0.99, 600)])
def test_it_says_how_many_audits_are_missing(precision, first):
    drawn = audits(first, lambda _: 1)
    assert certify([], CONFIDENCES, precision).audits_needed == first
    early = certify(drawn[:-1], CONFIDENCES, precision)
    assert (early.threshold, early.audits_needed) == (None, 1)
    assert certify(drawn, CONFIDENCES, precision).threshold == 0


def test_later_audits_that_go_badly_end_a_certificate():
    drawn = audits(200, lambda _: 1) + audits(60, lambda _: 0, seed=1)
    assert certify(drawn[:200], CONFIDENCES, 0.9).threshold == 0
    assert certify(drawn, CONFIDENCES, 0.9).threshold is None


def test_topics_that_cannot_be_promoted_certify_nothing():
    assert certify([Audit(None, True)] * 200, CONFIDENCES, 0.9).threshold is None
    assert certify(audits(200, lambda _: 1), [], 0.9).threshold is None


@pytest.mark.parametrize("precision", [0, 1, 95, math.nan])
def test_a_precision_that_is_no_share_is_refused(precision):
    with pytest.raises(ValueError, match="between 0 and 1"):
        certify([], CONFIDENCES, precision)
