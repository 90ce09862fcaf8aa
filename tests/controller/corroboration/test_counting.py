from operator import attrgetter
from random import Random

from blackboard.model.findings import Policy
from blackboard.model.topics.votes import CurrentVotes, Provenance, Vote, link
from blackboard.model.values import value_key
from controller.corroboration.counting import census, plain_census
from controller.corroboration.policies import Rules

POLICIES = [{}, {}, {"many": True}, {"half_life": 1}, {"requires": ["a"]}, {"choices": ["x", "y"]}]
ODDITIES = [
    {"refutes": True},
    {"group": "g", "links": (link("group", "g"),)},
    {"links": (link("origin", "o"),)},
    {"hand": Provenance.DERIVED},
    {"hand": Provenance.REPEATED},
]


def test_the_short_census_equals_the_full_one_whenever_it_gives_a_result():
    random, compared = Random(0), 0
    for _ in range(2000):
        rules = Rules.of(Policy(**random.choice(POLICIES)), 0)
        standing = CurrentVotes(rules.policy.many)
        for seq in range(1, random.randint(1, 9)):
            key, confidence = value_key(random.choice("xyz")), random.choice([None, 0.6])
            say = Vote(seq, random.choice("abcde"), key, confidence, observed=seq * 10**6)
            standing.add(say._replace(**random.choice(ODDITIES)) if random.random() < 0.1 else say)
        says, copied = list(standing), random.choice([{}, {}, {"b": "a"}, {"a": "z", "b": "z"}])

        def alias(source, copied=copied):
            return copied.get(source, source)

        if (short := plain_census(says, rules, alias)) is not None:
            compared += 1
            full = census(says, attrgetter("key"), rules, alias)
            assert short._replace(vouched=set(short.vouched)) == full
            assert list(short.counts) == list(full.counts)
    assert 400 < compared < 1000
