"""Tests each attribute's audits against its policy's `precision`, one batch of topics each turn.

It runs after a refit or a change of policy, before any topic is weighed again, so that no finding
is promoted with a new confidence and an old threshold.
"""

from collections.abc import Sequence

from controller.corroboration.core.policies import Certified
from controller.corroboration.core.quality import Audit, certify
from controller.corroboration.core.quality.topics import audit_of, leader
from controller.corroboration.core.updates import TopicUpdater
from controller.corroboration.scratch import BATCH_SIZE, Scratch
from controller.failures import Blame
from namespaces.board_store import BoardStore
from namespaces.stores import labels, topics
from namespaces.stores.commits import Commit, Turn
from namespaces.stores.labels import StoredCertificate

_MAX_SLACK = 0.005
_SAMPLE_SIZE = 1000
"""This many topics place the thresholds. Ids are hashes, so the first ones are a fair sample."""


class Certification:
    """Reads one attribute's audits, and a sample of its topics."""

    def __init__(self, scratch: Scratch, audited: Sequence[str], sample: Sequence[str]) -> None:
        self._scratch = scratch
        self._audited, self._sample = set(audited), set(sample)
        self._unread = list(dict.fromkeys([*audited, *sample]))
        self._confidences: list[float] = []
        self._audits: list[Audit] = []
        self._precision: float | None = None
        self.attribute = ""

    @classmethod
    async def start(cls, board: BoardStore, scratch: Scratch, attribute: str) -> "Certification":
        audited = await labels.audited_topics(board, attribute)
        sample = await topics.of_attribute_id(board, attribute, "", _SAMPLE_SIZE) if audited else []
        return cls(scratch, audited, sample)

    async def read_batch(self, now: int) -> bool:
        """False once there is nothing left to read."""
        scratch, batch = self._scratch, self._unread[:BATCH_SIZE]
        del self._unread[:BATCH_SIZE]
        async for id, topic in scratch.topics(batch):
            self.attribute = topic.attribute
            self._precision = scratch.policies.rules(topic.attribute).policy.precision
            if self._precision is None:
                return False
            await scratch.reweigh(id, topic, now)
            with Blame("topic", id):
                if id in self._audited and (audit := audit_of(topic, scratch.weights)):
                    self._audits.append(audit)
                if id in self._sample and (best := leader(topic, scratch.weights)):
                    self._confidences.append(best.confidence)
        return bool(self._unread)

    def result(self) -> StoredCertificate | None:
        """None for an attribute whose policy has no precision."""
        if self._precision is None:
            return None
        found = certify(self._audits, self._confidences, self._precision)
        return StoredCertificate(
            self._precision, found.threshold, found.audits, found.audits_needed
        )


def certified(found: StoredCertificate | None) -> Certified | None:
    if found is None or found.threshold is None:
        return None
    return Certified(found.precision, found.threshold)


def _steadied(new: StoredCertificate, old: StoredCertificate | None) -> StoredCertificate:
    """Keeps a threshold that is a little stricter than needed: a change reweighs every topic."""
    if old is None or old.threshold is None or new.threshold is None:
        return new
    is_near = 0 <= old.threshold - new.threshold <= _MAX_SLACK
    return new._replace(threshold=old.threshold) if is_near else new


class CertifyJob:
    """How far it has come is not stored: after a restart it begins again."""

    def __init__(self, board: BoardStore, updater: TopicUpdater) -> None:
        self._board = board
        self._work, self._policies, self._weights = updater.work, updater.policies, updater.weights
        self._stored: dict[str, StoredCertificate] = {}
        self._requests = 0
        """How many of the work's `certifying` the current pass answers; 0 between passes."""
        self._attribute = ""
        self._unvisited: set[str] = set()
        self._current: Certification | None = None

    async def resume(self) -> None:
        self._stored = await labels.certificates(self._board)
        for attribute, found in self._stored.items():
            self._policies.certify(attribute, certified(found))

    async def step(self, turn: Turn, commit: Commit) -> None:
        """Call it after all else in a turn: it reads what the turns before have committed."""
        if self._work.certifying:
            await self._advance(turn, commit)
        # A version names its policy, so each one that has a certified threshold needs a record.
        for rules in self._policies.take_derived():
            commit.put("policy_records", str(rules.seq), rules.policy.stored_json())

    async def _advance(self, turn: Turn, commit: Commit) -> None:
        if not self._requests:
            self._requests, self._attribute = self._work.certifying, ""
            self._unvisited = set(self._stored)
        elif self._current is None:
            await self._start_next(turn, commit)
        elif not await self._current.read_batch(turn.now):
            self._store(self._attribute, self._current.result(), commit)
            # Its record is then stored before any version names it.
            self._policies.rules(self._current.attribute)
            self._current = None

    async def _start_next(self, turn: Turn, commit: Commit) -> None:
        if (attribute := await labels.next_audited_attribute(self._board, self._attribute)) is None:
            self._finish(commit)
            return
        self._attribute = attribute
        self._unvisited.discard(attribute)
        scratch = Scratch(self._board, self._policies, self._weights)
        scratch.set_aside = turn.set_aside
        self._current = await Certification.start(self._board, scratch, attribute)

    def _finish(self, commit: Commit) -> None:
        for attribute in self._unvisited:
            self._store(attribute, None, commit)
        self._work.certifying -= self._requests
        self._requests = 0

    def _store(self, attribute: str, found: StoredCertificate | None, commit: Commit) -> None:
        old = self._stored.pop(attribute, None)
        if found is not None:
            found = self._stored[attribute] = _steadied(found, old)
        elif old is None:
            return
        labels.put_certificate(commit, attribute, found)
        if self._policies.certify(attribute, certified(found)):
            self._work.start_reweighing(regroups=False)
