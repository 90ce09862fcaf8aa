"""The topics that the controller has in memory, loaded as they are needed."""

from collections import OrderedDict
from collections.abc import Collection, Sequence

from pydantic_core import from_json, to_json

from blackboard.model.findings import Policy
from blackboard.model.topics.versions import DIRECTED, MANY
from blackboard.model.topics.votes import Vote, number_in
from blackboard.model.topics.wordings import NO_ORDERS, Overrides
from controller.corroboration.policies import Policies, Rules
from controller.corroboration.topic import LiveTopic, Running
from controller.corroboration.weights import Tally
from namespaces.board_store import BoardStore
from namespaces.stores import findings, observations, topic_commands, topics

_TOPIC_SIZE = 4
"""An empty topic takes about as much memory as this many says."""


def encode_running(running: Running) -> bytes:
    return to_json([running.newest, running.tally.to_record()])


class Shelf:
    def __init__(self, board: BoardStore, policies: Policies, room: int) -> None:
        self._board = board
        self._policies = policies
        self._room = room
        self._topics: OrderedDict[str, LiveTopic] = OrderedDict()
        self._size = 0
        self.get = self._topics.get

    def grew(self, says: int) -> None:
        self._size += says

    def make_room(self, needed: Collection[str]) -> None:
        """Call it between turns: until its commit lands, Redis is behind on a changed topic."""
        for id in needed:
            if id in self._topics:
                self._topics.move_to_end(id)
        # The last stays, however large: loading it for each observation would cost far more.
        while self._size > self._room and len(self._topics) > max(len(needed), 1):
            _, topic = self._topics.popitem(last=False)
            self._size -= len(topic.says) + _TOPIC_SIZE

    def open(self, id: str, attribute: str) -> LiveTopic:
        """The topic, which is new unless `load` found it."""
        topic = self._topics.get(id)
        if topic is None:
            topic = self._topics[id] = LiveTopic(attribute, self._policies.rules(attribute))
            self._size += _TOPIC_SIZE
        elif not topic.attribute:
            rules = self._policies.rules(attribute)
            rules = rules if rules.seq == topic.version.policy else topic.rules
            topic = self._topics[id] = LiveTopic(attribute, rules, topic.version)
        return topic

    async def load(self, ids: Collection[str]) -> None:
        """Brings in those of the topics that exist, as the last commit left them."""
        missing = [id for id in ids if id not in self._topics]
        if not missing:
            return
        kept, cursor = await topics.load(self._board, missing, whole=True)
        says, attributes = await self._says([s for k in kept.values() for s, _ in k.standing])
        for id, (version, standing, tally) in kept.items():
            heard = [says[seq] for seq, _ in standing if seq in says]
            ordered = []
            if version.flags & DIRECTED:
                ordered = await topic_commands.of_topic(self._board, id, cursor)
            # With nothing left on it, a topic has no name until the next write gives one.
            names = [attributes[say.seq] for say in heard[:1]] + [d.attribute for d in ordered]
            attribute = next(iter(names), "")
            rules = self._policies.rules(attribute)
            if rules.seq != version.policy:
                # The stage sees that this is out of date, and weighs the topic under the new one.
                rules = Rules.of(Policy(many=bool(version.flags & MANY)), version.policy)
            numbers = None
            if rules.policy.tolerance is not None:
                spelled = await findings.records(self._board, (row.ref for row in version.rows))
                numbers = {seq: number_in(record.value) for seq, record in spelled.items()}
            running = None
            if tally is not None:
                newest, record = from_json(tally)
                running = Running(Tally.from_record(record), newest)
            orders = Overrides(ordered) if ordered else NO_ORDERS
            self._topics[id] = LiveTopic(attribute, rules, version, heard, orders, numbers, running)
            self._size += len(heard) + _TOPIC_SIZE

    async def _says(self, seqs: Sequence[int]) -> tuple[dict[int, Vote], dict[int, str]]:
        says, attributes, done = {}, {}, 0
        while done < len(seqs):
            some, looked = await observations.fetch_some(self._board, seqs[done : done + 1000])
            echoes = await topics.echoes(self._board, some)
            for stored in some:
                says[stored.seq] = topics.vote_of(stored, echoes.get(stored.seq))
                attributes[stored.seq] = stored.attribute
            done += looked
        return says, attributes
