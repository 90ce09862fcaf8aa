import pytest

from controller.corroboration.core.quality import Outcome, evaluate


def test_the_board_is_scored_beside_a_majority_and_each_source():
    result = evaluate(
        [
            Outcome("x", "x", 0.95, True, {"a": "x", "b": "x", "c": "y"}),
            Outcome("x", "y", 0.9, True, {"a": "x", "b": "y", "c": "y"}),
            Outcome("x", "x", None, False, {"a": "x", "b": "y"}),
            Outcome("x"),
        ],
        thresholds=[0.9, 0.95, 0.99],
    )
    assert (result.topics, result.right, result.promoted, result.promotions_right) == (
        4,
        0.5,
        0.5,
        0.5,
    )
    assert (result.majority, result.best_source) == (1.5 / 4, 0.75)
    assert result.by_threshold == [(0.9, 0.5, 0.5), (0.95, 0.25, 1), (0.99, 0, None)]
    assert result.by_source == [("a", 3, 1), ("b", 3, 1 / 3), ("c", 2, 0)]


def test_a_board_with_no_answers_scores_nothing():
    result = evaluate([Outcome("x")])
    assert (result.right, result.promotions_right, result.best_source) == (0, None, 0)
    with pytest.raises(ValueError, match="no topics"):
        evaluate([])
