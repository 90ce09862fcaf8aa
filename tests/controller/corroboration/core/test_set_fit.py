from random import Random

import pytest

from controller.corroboration.core.sets.fit import MIN_TOPICS, SetSample, SourceList, fit
from controller.corroboration.core.sets.rates import DEFAULT_RATES


def simulate(sources, topics=60, false_items=40):
    random = Random(3)

    def report(hit, false_alarm):
        true = [f"t{n}" for n in range(10) if random.random() < hit]
        return true + [f"f{n}" for n in range(false_items) if random.random() < false_alarm]

    return [
        SetSample([SourceList(name, 1.0, report(*rates)) for name, rates in sources.items()])
        for _ in range(topics)
    ]


def test_rates_are_recovered_without_any_truth():
    sources = {"a": (0.9, 0.02), "b": (0.7, 0.05), "c": (0.5, 0.05), "d": (0.6, 0.2)}
    rates = fit(simulate(sources))
    for name, (hit, false_alarm) in sources.items():
        assert rates.of(name).hit == pytest.approx(hit, abs=0.07)
        assert rates.of(name).false_alarm == pytest.approx(false_alarm, rel=0.5)


def test_two_noisy_sources_are_still_believed_where_they_agree():
    rates = fit(simulate({"a": (0.9, 0.005), "b": (0.9, 0.005)}, false_items=2000))
    odds = rates.base_rate / (1 - rates.base_rate)
    for name in "ab":
        odds *= rates.of(name).hit / rates.of(name).false_alarm
    assert odds > 9


def test_listing_never_counts_against_an_item_and_omitting_never_for_it():
    rates = fit(simulate({"a": (1, 0), "b": (1, 0), "c": (1, 0), "liar": (0, 1), "idle": (0, 0)}))
    assert all(each.listing > 0 > each.omitting for each in rates.sources.values())


def test_nothing_is_learned_from_few_topics_or_from_lone_lists():
    assert fit(simulate({"a": (0.9, 0.1), "b": (0.2, 0.1)}, MIN_TOPICS - 1)) == DEFAULT_RATES
    assert fit(simulate({"a": (0.9, 0.1)})) == DEFAULT_RATES
