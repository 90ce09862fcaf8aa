"""Applies aliases to stored topics: has their records moved, and weighs both topics again."""

from collections.abc import Iterable

from blackboard.model.topics.items import record_seq
from blackboard.model.topics.premises import topic_of
from blackboard.model.topics.versions import TopicVersion
from blackboard.model.topics.votes import Vote
from blackboard.model.values import topic_id
from controller.corroboration.core.background import MIN_REFIT_SAMPLES
from controller.corroboration.core.topic import LogPoint
from controller.corroboration.core.updates import TopicEvent, TopicUpdater
from controller.corroboration.topic_cache import TopicCache, content_of
from namespaces.board_store import BoardStore
from namespaces.stores import aliases, findings, observations, premises, topic_commands, topics
from namespaces.stores.commits import Turn

APPLIED = "alias.applied"
APPLYING = "applying an alias"


class AliasJob:
    def __init__(self, board: BoardStore, cache: TopicCache, updater: TopicUpdater) -> None:
        self._board = board
        self._cache = cache
        self._updater = updater
        self._revision = 0
        self._logged = 0
        self._needs_refit = False
        self._is_busy = False

    async def step(self, turn: Turn) -> bool:
        """Moves a few more topics, once the last have been weighed. True while work is left."""
        if (revision := turn.revisions.get("aliases", 0)) != self._revision:
            self._revision, self._is_busy = revision, True
        if self._is_busy and turn.end >= self._logged:
            logged = await aliases.move_some(self._board)
            self._logged, self._is_busy = logged or 0, logged is not None
        if self._needs_refit and not self._is_busy:
            # Once, at the end: a refit in between would slow every turn, and be out of date.
            self._updater.work.samples += MIN_REFIT_SAMPLES
            self._needs_refit = False
        return self._is_busy

    async def reweigh(self, id: str, at: LogPoint) -> None:
        """Weighs a topic that has gained or lost records as if it had always had these."""
        board, updater = self._board, self._updater
        commands = await topic_commands.of_topic(board, id, at.seq)
        topic = self._cache.get(id)
        many, echoes = bool(topic and topic.votes.many), updater.changes.echoes
        votes = await topics.replay(board, id, at.seq, many, echoes)
        refs = {record_seq(row.ref) for row in topic.version.rows} if topic else set()
        asked = topic.record.question if topic else 0
        held = await findings.records(board, filter(None, {*refs, asked}))
        homes = {seq: topic_id(each.subject, each.attribute) for seq, each in held.items()}
        question = held[asked] if homes.get(asked) == id else None
        answers = list((await observations.fetch(board, [vote.seq for vote in votes])).values())
        named = next(filter(None, (*answers, *commands, question)), None)
        if named is not None:
            topic = self._cache.get_or_create(id, named)
        elif topic is None:
            return
        rules = updater.policies.rules(named.attribute) if named else topic.rules
        if rules.policy.many != many:
            votes = await topics.replay(board, id, at.seq, rules.policy.many, echoes)
            answers = list((await observations.fetch(board, [v.seq for v in votes])).values())
        subject, topic.attribute = (named.subject, named.attribute) if named else ("", "")
        content = content_of(rules.policy, subject, answers, (), commands, question)
        departed = {seq: homes[seq] for seq in refs if homes.get(seq, id) != id}
        topic.subject = subject or topic.subject
        fallen = await self._fallen(id, votes)
        events = updater.changes.events
        earlier = len(events)
        updater.replace_records(id, topic, rules, list(votes), content, at, departed.keys(), fallen)
        self._needs_refit = True
        if any(command.kind == "audit" for command in commands):
            updater.request_certificates()
        await self._cache.load(set(departed.values()))
        events[earlier:] = [
            event
            for event in events[earlier:]
            if not (home := self._cache.get(departed.get(record_seq(event.row.ref), "")))
            or not _still_holds(event, home.version)
        ]

    async def _fallen(self, id: str, votes: Iterable[Vote]) -> list[str]:
        """The premises that do not hold, or that `move.lua` has left unlinked as a cycle."""
        given = {premise for vote in votes for premise in vote.given}
        homes = set(map(topic_of, given))
        await self._cache.load(homes)
        linked = {home for home in homes if await premises.is_linked(self._board, id, home)}
        held = self._cache.premises(given)
        return [
            premise for premise in given if not held[premise] or topic_of(premise) not in linked
        ]


def _still_holds(event: TopicEvent, home: TopicVersion) -> bool:
    """An event shows its record's present names, so it must not deny what holds under those."""
    if event.type == "finding.demoted":
        return home.record.finding_of(event.row.key) in home.promoted()
    return event.type == "conflict.resolved" and home.contested
