"""The topics that the controller keeps in memory, loaded on demand and evicted by last use."""

from collections import OrderedDict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial

from pydantic_core import from_json

from blackboard.model.findings import Policy
from blackboard.model.set_aside import BoardPart
from blackboard.model.topics.commands import TopicCommand
from blackboard.model.topics.premises import holds, topic_of
from blackboard.model.topics.versions import EMPTY_VERSION, HAS_COMMANDS, HAS_RECORD, MANY
from controller.corroboration.core.grouped_votes import TopicContent
from controller.corroboration.core.policies import Rules
from controller.corroboration.core.running_totals import RunningTotals
from controller.corroboration.core.topic import LogPoint, TopicState
from controller.corroboration.core.updates import TopicUpdater
from controller.corroboration.core.weights import TopicScores
from controller.failures import Blame, run_batch
from controller.fairness import pause_if_due
from namespaces.board_store import BoardStore
from namespaces.stores import findings, observations, topic_commands, topics
from namespaces.stores.findings import ValueRecord
from namespaces.stores.observations import StoredObservation

_TOPIC_SIZE = 4
"""An empty topic takes about as much memory as this many votes."""


class TopicCache:
    def __init__(self, board: BoardStore, updater: TopicUpdater, max_size: int) -> None:
        self._board = board
        self._updater = updater
        self._rules_for = updater.policies.rules
        self._max_size = max_size
        self._topics: OrderedDict[str, TopicState] = OrderedDict()
        self._value_sizes: dict[str, int] = {}
        self.size = 0
        """In votes."""
        self.get = self._topics.get
        self.set_aside: Collection[BoardPart] = ()
        """These are not loaded."""

    def evict(self, needed: Collection[str]) -> None:
        """Call it between turns: Redis is behind on a changed topic until the commit lands."""
        for id in needed:
            if (topic := self._topics.get(id)) is None:
                continue
            if topic.votes:
                self._topics.move_to_end(id)
            else:
                self._drop(id)  # Retention may have deleted it, with its question.
        # The last one stays, however large: loading it for each observation would cost far more.
        while self.size > self._max_size and len(self._topics) > max(len(needed), 1):
            self._drop(next(iter(self._topics)))

    def _drop(self, id: str) -> None:
        self.size -= len(self._topics.pop(id).votes) + _TOPIC_SIZE + self._value_sizes.pop(id, 0)

    def count_values(self, changed: Mapping[str, TopicState]) -> None:
        """Adds to `size` the values that these topics hold for a match rule."""
        for id, topic in changed.items():
            if topic.wordings is not None:
                size = topic.wordings.grouper.size + topic.items
                self.size += size - self._value_sizes.get(id, 0)
                self._value_sizes[id] = size

    def get_or_create(self, id: str, about: ValueRecord) -> TopicState:
        """`about` is the observation or command that is about to be applied."""
        topic = self._topics.get(id)
        if topic is not None and topic.attribute:
            return topic
        rules, version = self._rules_for(about.attribute), EMPTY_VERSION
        if topic is None:
            self.size += _TOPIC_SIZE
        else:
            version = topic.version
            rules = rules if rules.seq == version.policy else topic.rules
        content = None
        if about.question is not None or not rules.is_plain:
            content = content_of(rules.policy, about.subject, [], [about] if topic is None else [])
        topic = self._topics[id] = TopicState(about.attribute, rules, version, (), content)
        topic.subject = about.subject
        return topic

    async def load(self, ids: Collection[str]) -> None:
        """Loads those of the topics that exist, as of the last commit."""
        missing = [id for id in ids if id not in self._topics]
        if self.set_aside:
            missing = [id for id in missing if BoardPart("topic", id) not in self.set_aside]
        if missing:
            await run_batch(self._load, missing, partial(Blame, "topic"))

    async def _load(self, ids: Sequence[str]) -> None:
        await self._add(*await topics.load(self._board, ids, all_votes=True))

    async def recount(self, id: str, at: LogPoint) -> None:
        """Weighs a topic that was set aside, from all its records before `at`."""
        board, changes, end = self._board, self._updater.changes, at.seq - 1
        found, _ = await topics.load(board, [id], at=at.seq)
        version = found[id].version if found else EMPTY_VERSION
        current = [
            (v.seq, v.key) for v in await topics.replay(board, id, end, bool(version.flags & MANY))
        ]
        for seq, key in set(await topics.active(board, id, end)) - set(current):
            changes.current_votes[id, key, seq], changes.superseded[str(seq)] = None, at.seq
        if await topic_commands.of_topic(board, id, end):
            version = version._replace(flags=version.flags | HAS_COMMANDS)
        await self._add({id: topics.StoredTopic(version, current, None)}, end)
        topic = self._topics[id]
        await self._start_over(id, topic, self._rules_for(topic.attribute), at)

    async def _add(self, stored: Mapping[str, topics.StoredTopic], cursor: int) -> None:
        seqs = [seq for each in stored.values() for seq, _ in each.votes]
        found = {
            vote.seq: (vote, observation)
            async for observation, vote in topics.fetch_votes(self._board, seqs)
        }
        asked = [seq for each in stored.values() if (seq := each.version.record.question)]
        given = await findings.records(self._board, (seq for seq in asked if seq not in found))
        given.update((seq, found[seq][1]) for seq in asked if seq in found)
        for id, (version, current, totals) in stored.items():
            await pause_if_due()
            votes = [found[seq] for seq, _ in current if seq in found]
            commands = []
            if version.flags & HAS_COMMANDS:
                commands = await topic_commands.of_topic(self._board, id, cursor)
            question = given.get(version.record.question)
            # A topic with no records left has no attribute until the next write names it.
            named = votes[0][1] if votes else commands[0] if commands else question
            rules, content = self._rules_for(named.attribute if named else ""), None
            if rules.seq != version.policy:
                # A placeholder for the old policy, which `apply_policy` replaces.
                rules = Rules.of(Policy(many=bool(version.flags & MANY)), version.policy)
            if named and (commands or version.flags & HAS_RECORD or not rules.is_plain):
                answers = [observation for _, observation in votes]
                content = content_of(rules.policy, named.subject, answers, (), commands, question)
                refs = list(version.record.announced.values())
                if isinstance(rules.policy.tolerance, float) and not version.record.matched:
                    refs = [row.ref for row in version.rows]
                if refs:
                    records = await findings.records(self._board, refs)
                    values = {seq: record.value for seq, record in records.items()}
                    content = content._replace(values={**content.values, **values})
            attribute = named.attribute if named else ""
            topic = TopicState(attribute, rules, version, (vote for vote, _ in votes), content)
            topic.subject = named.subject if named else ""
            if totals is not None and (topic.wordings is None or version.flags & HAS_RECORD):
                newest, scores = from_json(totals)
                topic.totals = RunningTotals(TopicScores(**scores), newest)
            self._topics[id] = topic
            self.size += len(votes) + _TOPIC_SIZE
            if content is not None:
                self.count_values({id: topic})

    def premises(self, ids: Iterable[str]) -> dict[str, bool]:
        """Whether each of these premises holds. Their topics must have been loaded."""
        found = ((id, self._topics.get(topic_of(id))) for id in ids)
        return {id: holds(id, None if topic is None else topic.version) for id, topic in found}

    async def apply_policy(self, id: str, topic: TopicState, at: LogPoint) -> None:
        """Weighs the topic again, as of just before `at`, if its policy has changed."""
        rules = self._rules_for(topic.attribute)
        if rules.seq != topic.rules.seq:
            await pause_if_due()
            with Blame("topic", id):
                await self._start_over(id, topic, rules, at)

    async def apply_question(self, id: str, topic: TopicState, given: ValueRecord) -> None:
        """Takes the question of an observation or of an `ask`, unless the topic has one."""
        has_question = topic.record.question or topic.rules.policy.question
        if not has_question or (isinstance(given, TopicCommand) and not topic.version.number):
            await self._start_over(id, topic, topic.rules, LogPoint(given.seq, given.time), given)

    async def _start_over(
        self,
        id: str,
        topic: TopicState,
        rules: Rules,
        at: LogPoint,
        cause: ValueRecord | None = None,
    ) -> None:
        board, votes, many = self._board, topic.votes, rules.policy.many
        if many != votes.many:
            # Under `many` a source's earlier values are current too; otherwise only its last.
            votes = await topics.replay(board, id, at.seq - 1, many, self._updater.changes.echoes)
            if given := {premise for vote in votes for premise in vote.given}:
                await self.load(set(map(topic_of, given)))
                self._updater.catch_up()
                topic.set_fallen([p for p, is_held in self.premises(given).items() if not is_held])
        content, subject = TopicContent(), None
        if cause is not None or topic.wordings is not None or not rules.is_plain:
            answers = list((await observations.fetch(board, [v.seq for v in votes])).values())
            commands = await topic_commands.of_topic(board, id, at.seq - 1)
            asked = topic.record.question
            question = (await findings.records(board, [asked])).get(asked) if asked else None
            causes = [cause] if cause else []
            subject = next((r.subject for r in (*answers, *commands, *causes, question) if r), "")
            content = content_of(rules.policy, subject, answers, causes, commands, question)
        self._updater.start_over(
            id, topic, rules, list(votes), content, at, cause.seq if cause else 0
        )
        if subject == "":
            topic.attribute = (
                ""  # As in `load`: its next write names it, for the policy's question.
            )


def content_of(
    policy: Policy,
    subject: str,
    answers: Sequence[StoredObservation],
    new: Iterable[ValueRecord],
    commands: Sequence[TopicCommand] = (),
    given: ValueRecord | None = None,
) -> TopicContent:
    """The first question stands: the one `given` before, or the policy's, or the oldest at hand."""
    if given is None and policy.question is None:
        given = next((each for each in (*answers, *new) if each.question is not None), None)
    return TopicContent(
        question=given.question if given else policy.question_for(subject),
        values={answer.seq: answer.value for answer in answers},
        commands=commands,
        question_seq=given.seq if given else 0,
        first_answer=min((answer.time for answer in answers if not answer.refutes), default=0),
    )
