from collections import Counter
from random import Random

from blackboard.model.findings import Policy
from blackboard.model.topics.votes import CurrentVotes, Vote
from controller.corroboration.core.policies import Rules
from controller.corroboration.core.voices import FindingCount, count_votes
from controller.corroboration.core.weights import WeightedVote

RULES = Rules.of(Policy(), 0)


def test_independent_votes_are_one_voice_each_at_full_weight():
    random = Random(0)
    for _ in range(500):
        votes = CurrentVotes(many=False)
        for seq in range(1, random.randint(1, 9)):
            source, key = random.choice("abcde"), random.choice("xyz")
            votes.add(Vote(seq, source, key, random.choice([None, 0.6])))
        counted = count_votes([(vote.key, vote) for vote in votes], RULES, str)
        assert counted.weighted == [
            WeightedVote(v.source, v.key, v.confidence, seq=v.seq) for v in votes
        ]
        assert counted.by_finding == {
            key: FindingCount(min(v.seq for v in votes if v.key == key), count, 0, count)
            for key, count in Counter(vote.key for vote in votes).items()
        }


def test_detected_copies_are_one_voice_and_are_left_for_the_weights_to_discount():
    votes = [("x", Vote(1, "a", "x")), ("x", Vote(2, "copy", "x"))]
    counted = count_votes(votes, RULES, lambda source: "a")
    assert counted.by_finding == {"x": FindingCount(ref=1, voices=1, votes_for=2)}
    assert [vote.factor for vote in counted.weighted] == [1, 1]
