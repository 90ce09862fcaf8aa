"""Background work, a slice each turn: refits, and weighing old topics under what is new."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import anyio

from blackboard.model.values import SUBJECT_ID_CHARS
from controller.corroboration.agenda import may_refit
from controller.corroboration.scales import Scales
from controller.corroboration.topic import Stamp
from controller.corroboration.weights import Evidence, Fit, refit
from namespaces.board_store import BoardStore
from namespaces.stores import topics
from namespaces.stores.commits import Commit, Turn

REWEIGHING = "weighing topics under a changed policy"
"""The gateway waits on these words after a change of policy."""

_SLICE = 200
_FIT_IN_A_TURN = 500
_IDLE_SECONDS = 0.005

# One thread for all boards, so that refits never take more than one core from the rest.
_FITTER = ThreadPoolExecutor(1, thread_name_prefix="refit")


@dataclass(slots=True)
class _Refit:
    """One under way. It is not stored: after a restart it is due again."""

    lessons: int
    erased: int
    after: str = ""
    evidence: Evidence = field(default_factory=Evidence)
    fit: Future[Fit] | None = None


class Upkeep:
    def __init__(self, board: BoardStore, scales: Scales) -> None:
        self._board = board
        self._scales = scales
        self._agenda = scales.agenda
        self._refit: _Refit | None = None
        self._lessons = self._agenda.lessons
        self._taught_at = self._due_at = self._began_at = self._cost = 0
        self._attributes: dict[str, str] = {}

    def busy(self) -> str | None:
        if self._agenda.reweighing is not None:
            return REWEIGHING
        if self._agenda.reranking is not None or self._agenda.is_refit_due:
            return "learning which sources to trust"
        return None

    async def work(self, turn: Turn, commit: Commit) -> None:
        agenda = self._agenda
        if agenda.lessons != self._lessons:
            self._lessons, self._taught_at = agenda.lessons, turn.now
        # The version holds from the next entry on, so what `at=` gave for this one stays true.
        stamp = Stamp(turn.end + 1, turn.now)
        if agenda.reweighing is not None:
            await self._reweigh(agenda.reweighing, stamp, commit)
        elif agenda.reranking is not None:
            await self._rerank(agenda.reranking, stamp, commit)
        elif self._refit is not None:
            await self._go_on(self._refit, turn)
        elif agenda.is_refit_due and not self._begin(turn):
            await _idle(turn)

    def _begin(self, turn: Turn) -> bool:
        self._due_at = self._due_at or turn.now
        quiet_for = turn.now - self._taught_at if turn.end == turn.head else 0
        if may_refit(quiet_for=quiet_for, due_for=turn.now - self._due_at, last_cost=self._cost):
            self._refit = _Refit(self._agenda.lessons, self._agenda.erased)
            self._due_at, self._began_at = 0, turn.now
        return self._refit is not None

    async def _go_on(self, job: _Refit, turn: Turn) -> None:
        if job.fit is None:
            if await self._gather(job):
                return
            if len(job.evidence) <= _FIT_IN_A_TURN:
                self._adopt(job, refit(job.evidence))
            else:
                job.fit = _FITTER.submit(refit, job.evidence)
        elif job.fit.done():
            self._adopt(job, job.fit.result())
        else:
            await _idle(turn)

    async def _gather(self, job: _Refit) -> bool:
        """Reads the next slice of topics. False when there was none."""
        ids = await topics.training_samples(self._board, job.after, _SLICE)
        await self._scales.shelf.load(ids)
        for id in ids:
            topic, job.after = self._scales.shelf.get(id), id
            if topic is not None and not topic.says.many:
                ballots = topic.ballots(self._scales.weights)
                job.evidence.add(topic.attribute, ballots, ruled=topic.ruled_key())
        return bool(ids)

    def _adopt(self, job: _Refit, fit: Fit) -> None:
        self._scales.weights.adopt(fit)
        self._agenda.fitted = job.lessons
        self._agenda.erased -= job.erased
        self._agenda.reranking, self._refit = "", None

    async def _rerank(self, after: str, stamp: Stamp, commit: Commit) -> None:
        ids = await topics.training_samples(self._board, after, _SLICE)
        await self._scales.shelf.load(ids)
        for id in ids:
            await self._scales.rerank(id, stamp, commit)
        self._agenda.reranking = ids[-1] if len(ids) == _SLICE else None
        if self._began_at:
            self._cost = stamp.time - self._began_at

    async def _reweigh(self, after: str, stamp: Stamp, commit: Commit) -> None:
        scales = self._scales
        versions, self._agenda.reweighing = await topics.scan(self._board, after, count=_SLICE)
        doubtful = [
            id
            for id, version in versions.items()
            if (attribute := self._attributes.get(id[SUBJECT_ID_CHARS:])) is None
            or scales.policies.rules(attribute).seq != version.policy
        ]
        await scales.shelf.load(doubtful)
        # Topics that this very turn opened are not in Redis yet.
        for id in [*doubtful, *scales.changed]:
            if (topic := scales.shelf.get(id)) is not None and topic.attribute:
                self._attributes[id[SUBJECT_ID_CHARS:]] = topic.attribute
                await scales.conform(id, topic, stamp, commit)
        if self._agenda.reweighing is None or len(self._attributes) > 10_000:
            self._attributes.clear()


async def _idle(turn: Turn) -> None:
    """Turns come without a pause while there is work, and this work is only waiting."""
    if not (turn.entries or turn.timers or turn.outcomes):
        await anyio.sleep(_IDLE_SECONDS)
