"""The topics that the controller keeps in memory, loaded on demand and evicted by last use."""

from collections import OrderedDict
from collections.abc import Collection

from pydantic_core import from_json

from blackboard.model.findings import Policy
from blackboard.model.topics.versions import HAS_COMMANDS, MANY
from blackboard.model.topics.votes import number_in
from blackboard.model.topics.wordings import Overrides, anchors_of
from controller.corroboration.core.policies import Rules
from controller.corroboration.core.running_totals import RunningTotals
from controller.corroboration.core.topic import LogPoint, TopicState
from controller.corroboration.core.updates import TopicUpdater
from controller.corroboration.core.weights import TopicScores
from namespaces.board_store import BoardStore
from namespaces.stores import findings, topic_commands, topics

_TOPIC_SIZE = 4
"""An empty topic takes about as much memory as this many votes."""


class TopicCache:
    def __init__(self, board: BoardStore, updater: TopicUpdater, max_size: int) -> None:
        self._board = board
        self._updater = updater
        self._rules_for = updater.policies.rules
        self._max_size = max_size
        self._topics: OrderedDict[str, TopicState] = OrderedDict()
        self.size = 0
        """In votes."""
        self.get = self._topics.get

    def evict(self, needed: Collection[str]) -> None:
        """Call it between turns: Redis is behind on a changed topic until the commit lands."""
        for id in needed:
            if id in self._topics:
                self._topics.move_to_end(id)
        # The last one stays, however large: loading it for each observation would cost far more.
        while self.size > self._max_size and len(self._topics) > max(len(needed), 1):
            _, topic = self._topics.popitem(last=False)
            self.size -= len(topic.votes) + _TOPIC_SIZE

    def get_or_create(self, id: str, attribute: str) -> TopicState:
        topic = self._topics.get(id)
        if topic is None:
            topic = self._topics[id] = TopicState(attribute, self._rules_for(attribute))
            self.size += _TOPIC_SIZE
        elif not topic.attribute:
            rules = self._rules_for(attribute)
            rules = rules if rules.seq == topic.version.policy else topic.rules
            topic = self._topics[id] = TopicState(attribute, rules, topic.version)
        return topic

    async def load(self, ids: Collection[str]) -> None:
        """Loads those of the topics that exist, as of the last commit."""
        missing = [id for id in ids if id not in self._topics]
        if not missing:
            return
        stored, cursor = await topics.load(self._board, missing, all_votes=True)
        seqs = [seq for each in stored.values() for seq, _ in each.votes]
        found = {
            vote.seq: (vote, observation.attribute)
            async for observation, vote in topics.fetch_votes(self._board, seqs)
        }
        for id, (version, current, totals) in stored.items():
            votes = [found[seq] for seq, _ in current if seq in found]
            commands = []
            if version.flags & HAS_COMMANDS:
                commands = await topic_commands.of_topic(self._board, id, cursor)
            # A topic with no records left has no attribute until the next write names it.
            attribute = votes[0][1] if votes else commands[0].attribute if commands else ""
            rules = self._rules_for(attribute)
            if rules.seq != version.policy:
                # A placeholder for the old policy, which `apply_policy` replaces.
                rules = Rules.of(Policy(many=bool(version.flags & MANY)), version.policy)
            topic = TopicState(attribute, rules, version, (vote for vote, _ in votes))
            if commands:
                topic.overrides = Overrides(commands)
            if isinstance(tolerance := rules.policy.tolerance, float):
                records = await findings.records(self._board, (row.ref for row in version.rows))
                numbers = {seq: number_in(record.value) for seq, record in records.items()}
                topic.anchors = anchors_of(version, tolerance, numbers, topic.overrides)
            if totals is not None:
                newest, scores = from_json(totals)
                topic.totals = RunningTotals(TopicScores(**scores), newest)
            self._topics[id] = topic
            self.size += len(votes) + _TOPIC_SIZE

    async def apply_policy(self, id: str, topic: TopicState, at: LogPoint) -> None:
        """Weighs the topic again, as of just before `at`, if its policy has changed."""
        rules = self._rules_for(topic.attribute)
        if rules.seq == topic.rules.seq:
            return
        votes, many = topic.votes, rules.policy.many
        if many != votes.many:
            # Under `many` a source's earlier values are current too; otherwise only its last.
            echoes = self._updater.changes.echoes
            votes = await topics.replay(self._board, id, at.seq - 1, many, echoes)
        self._updater.change_policy(id, topic, rules, list(votes), at)
