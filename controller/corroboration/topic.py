"""One topic in the controller's memory: each change gives its next version. No I/O, no clock."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple
from zlib import crc32

from blackboard.model.topics.commands import TopicCommand
from blackboard.model.topics.versions import (
    CANDIDATE,
    CONTESTED,
    DIRECTED,
    MANY,
    PROMOTED,
    REJECTED,
    UNSEEN,
    FindingState,
    TopicVersion,
    depth_after,
    rank,
)
from blackboard.model.topics.votes import CurrentVotes, Provenance, Vote
from blackboard.model.topics.wordings import (
    NO_ORDERS,
    Anchors,
    Overrides,
    anchors_of,
    finding_key,
    rulings_of,
)
from controller.corroboration.counting import (
    FAINT,
    Census,
    Register,
    census,
    plain_census,
    strength,
)
from controller.corroboration.policies import Rules
from controller.corroboration.ranking import Count, is_contested, ranked
from controller.corroboration.weights import TAUGHT_SAYS, Tally, Weights
from controller.corroboration.weights import Say as Ballot

_NOTICEABLE = 0.002
"""A smaller move in confidence, of a finding that nobody touched, is not worth storing."""
_FEW_FINDINGS = 8
_KEY = attrgetter("key")


class Stamp(NamedTuple):
    """The log entry that a change follows from."""

    seq: int
    time: int


@dataclass(slots=True)
class Running:
    """The sums that let a large topic take a say without going over the others."""

    tally: Tally
    newest: int
    register: Register | None = None
    refits: int = 0
    """The register knows the copies that this refit found."""


class LiveTopic:
    """Its state follows from what is stored, so dropping and loading it changes no result."""

    __slots__ = (
        "_ballots",
        "anchors",
        "attribute",
        "orders",
        "rules",
        "running",
        "says",
        "version",
    )

    def __init__(
        self,
        attribute: str,
        rules: Rules,
        version: TopicVersion = UNSEEN,
        says: Iterable[Vote] = (),
        orders: Overrides = NO_ORDERS,
        numbers: Mapping[int, float | None] | None = None,
        running: Running | None = None,
    ) -> None:
        """`numbers` has the number that each row's `ref` spells, if the policy has a tolerance."""
        self.attribute = attribute
        self.rules = rules
        self.version = version
        self.says = CurrentVotes(rules.policy.many, says)
        self.orders = orders
        self.running = running
        self._ballots: list[Ballot] | None = None if version.number else []
        tolerance = rules.policy.tolerance
        self.anchors = (
            None if tolerance is None else anchors_of(version, tolerance, numbers or {}, orders)
        )

    def add(self, say: Vote, stamp: Stamp, weights: Weights) -> list[Vote]:
        """Takes an observation. Gives the says that no longer stand, which may be itself."""
        before = self._lesson(weights)
        replaced = self.says.add(say)
        if replaced is None:
            return [say]
        self._change(before, replaced, say, stamp, weights)
        return replaced

    def begin(self, say: Vote, seq: int, time: int, weights: Weights) -> bool:
        """A short way to `add` a first say that can change no status, as most observations are.

        False, and nothing done, for any other.
        """
        rules = self.rules
        if self.version.number or say.refutes or not rules.is_plain:
            return False
        self.says.add(say)
        self._ballots = ballots = [Ballot(say.source, say.key, say.confidence)]
        confidence = weights.weigh(self.attribute, ballots)[say.key]
        row = FindingState(say.key, seq, confidence, CANDIDATE, 1, 0, 1, 0)
        self.version = TopicVersion(seq, 1, 0, time, seq, rules.seq, 0, 0, (row,))
        return True

    def end(self, seq: int, source: str, key: str, stamp: Stamp, weights: Weights) -> None:
        """Takes out an observation that was retracted or has expired."""
        before = self._lesson(weights)
        if say := self.says.remove(seq, source, key):
            self._change(before, [say], None, stamp, weights)

    def follow(self, directive: TopicCommand, weights: Weights) -> None:
        """Takes a ruling, a merge, or the undoing of one."""
        before, ruled = self._lesson(weights), self.ruled_key()
        if self.orders is NO_ORDERS:
            self.orders = Overrides()
        self.orders.follow(directive)
        if self.anchors is not None:
            self.anchors.keep({row.key for row in self.version.rows} - self.orders.merges.keys())
        # It teaches first, so that a withdrawn ruling is no longer held against those it overruled.
        small = len(self.says) <= TAUGHT_SAYS
        self._ballots = self._census(weights).ballots if small else None
        self._teach(before, ruled, weights)
        # A withdrawn ruling leaves its value no head start.
        rows, challenges = self._weigh(weights, hold=directive.kind != "withdraw")
        self._advance(rows, challenges, Stamp(directive.seq, directive.time), directive.seq)

    def adopt(self, rules: Rules, says: Iterable[Vote], stamp: Stamp, weights: Weights) -> None:
        """Starts over under another policy, with the says that stand under it."""
        tolerance = rules.policy.tolerance
        self.rules = rules
        self.says = CurrentVotes(rules.policy.many, says)
        self.anchors = None if tolerance is None else Anchors(tolerance)
        # Under a tolerance a finding stands on the number that its `ref` spells, so all are new.
        stale = {row.ref for row in self.version.rows} if tolerance is not None else ()
        rows, challenges = self._weigh(weights, hold=False, stale=stale)
        self._advance(rows, challenges, stamp, self.version.written)

    def recount(self, stamp: Stamp, weights: Weights, erased: Collection[int] = ()) -> None:
        """Weighs afresh after an erasure. A surviving record spells what `erased` ones did."""
        rows, challenges = self._weigh(weights, stale=erased)
        self._advance(rows, challenges, stamp, stamp.seq)

    def rerank(self, stamp: Stamp, weights: Weights) -> None:
        """Weighs again after a refit. There is a new version only if a reader could tell."""
        rows, challenges = self._weigh(weights)
        old = self.version.rows
        if len(rows) != len(old) or not all(map(_alike, rows, old)):
            self._advance(rows, challenges, stamp, self.version.written)

    def ballots(self, weights: Weights) -> list[Ballot]:
        """The says as weighing sees them."""
        if self._ballots is None:
            return self._census(weights).ballots
        return self._ballots

    def ruled_key(self) -> str | None:
        return next(iter(self._rulings()), None) if self.orders.rulings else None

    def _place(self, say: Vote) -> str:
        return finding_key(say.key, say.number, self.orders, self.anchors)

    def _rulings(self) -> dict[str, int]:
        """The seq of each ruling that stands, by its finding's key."""
        if not self.orders.rulings:
            return {}
        return rulings_of(self.orders, self.anchors, self.rules.policy.many)

    def _census(self, weights: Weights) -> Census:
        says = list(self.says)
        if self.anchors is not None or self.orders.merges:
            return census(says, self._place, self.rules, weights.voice)
        return plain_census(says, self.rules, weights.voice) or census(
            says, _KEY, self.rules, weights.voice
        )

    def _lesson(self, weights: Weights) -> list[Ballot] | None:
        """What the topic has taught so far. A large one teaches only at a refit."""
        if len(self.says) > TAUGHT_SAYS or self.says.many:
            return None
        return self.ballots(weights)

    def _teach(self, before: list[Ballot] | None, ruled: str | None, weights: Weights) -> None:
        after, ruled_now = self._ballots, self.ruled_key()
        if before is None or after is None:
            return
        if len(before) > 1 or len(after) > 1 or ruled or ruled_now:
            oldest = next(iter(self.says), None)
            # Hashed, since seqs often come in a fixed stride.
            lot = oldest and crc32(b"%d" % oldest.seq)
            weights.teach(
                self.attribute, before, after, ruled_before=ruled, ruled_after=ruled_now, lot=lot
            )

    def _change(
        self,
        before: list[Ballot] | None,
        removed: Sequence[Vote],
        added: Vote | None,
        stamp: Stamp,
        weights: Weights,
    ) -> None:
        running = self.running
        result = running and self._step(running, removed, added, weights)
        rows, challenges = result or self._weigh(weights)
        if running and self.running and self.rules.policy.half_life is None:
            # A census corrects the sums. The register is exact, and costs more to build.
            self.running.register, self.running.refits = running.register, running.refits
        self._advance(rows, challenges, stamp, stamp.seq)
        if before is not None:
            self._teach(before, self.ruled_key(), weights)

    def _weigh(
        self, weights: Weights, *, hold: bool = True, stale: Collection[int] = ()
    ) -> tuple[list[FindingState], int]:
        """Goes over all the says. Gives the rows, and how many says challenge a ruling."""
        counts, ballots, vouched, newest = self._census(weights)
        many = self.says.many
        if len(self.says) > TAUGHT_SAYS:
            self._ballots = None
            self.running = Running(weights.tally(self.attribute, ballots, many=many), newest)
            confidences = weights.probabilities(self.running.tally)
        else:
            self._ballots, self.running = ballots, None
            confidences = weights.weigh(self.attribute, ballots, many=many)
        ruled = self._rulings()
        for key, seq in ruled.items():
            counts.setdefault(key, Count(seq))
        refs = {row.key: row.ref for row in self.version.rows if row.ref not in stale}
        refs.update(self.orders.targets)
        for key, count in counts.items():
            ref = refs.get(key) or min(ruled.get(key, count.ref), count.ref)
            if ref != count.ref:
                counts[key] = Count(ref, *count[1:])
        held = self._promoted() if hold else ()
        rows = ranked(counts, confidences, self.rules, held=held, ruled=ruled, vouched=vouched)
        return rows, sum(self._challenges(say, ruled) for say in self.says) if ruled else 0

    def _step(
        self, running: Running, removed: Sequence[Vote], added: Vote | None, weights: Weights
    ) -> tuple[list[FindingState], int] | None:
        """Moves a large topic by one change. None when all the says must be gone over."""
        if len(self.says) <= TAUGHT_SAYS:
            return None
        policy = self.rules.policy
        if policy.half_life is not None:
            aged = added and added.observed - running.newest > policy.half_life * 1e6 / 8
            if aged or (not added and removed[0].observed >= running.newest):
                return None

        def left(say: Vote) -> float:
            return strength(say, running.newest, policy.half_life)

        if running.register is None or running.refits != weights.refits:
            earlier = [*removed, *(say for say in self.says if say is not added)]
            heard = ((self._place(say), say) for say in earlier if left(say) >= FAINT)
            running.register = Register(heard, weights.voice)
            running.refits = weights.refits
        old = {row.key: row for row in self.version.rows}
        counts = {key: Count(row.ref, *row[4:]) for key, row in old.items()}
        ruled, challenges = self._rulings(), self.version.challenges
        is_stale = weights.is_stale(running.tally)
        for say, sign in [*((say, -1) for say in removed), *([(added, 1)] if added else [])]:
            key = self._place(say)
            faint = left(say) < FAINT
            alone = not faint and running.register.move(key, say, sign)
            count = counts.get(key) or Count(self.orders.targets.get(key, say.seq))
            if say.hand is Provenance.REPEATED and not (count.voices and count.says_for + sign):
                is_stale = True
            counts[key] = _moved(count, say.refutes, sign, alone)
            challenges += sign * self._challenges(say, ruled)
            if self.rules.allows(key) and not is_stale:
                factor = left(say) if alone or (faint and not say.links) else 0.0
                ballot = Ballot(say.source, key, say.confidence, factor, say.refutes)
                (weights.count if sign > 0 else weights.uncount)(running.tally, ballot)
        if is_stale:
            return None
        counts = {k: c for k, c in counts.items() if c.says_for or c.says_against or k in ruled}
        held, vouched = self._promoted(), running.register.vouched(counts, policy.requires)
        confidences = weights.probabilities(running.tally)
        rows = ranked(counts, confidences, self.rules, held=held, ruled=ruled, vouched=vouched)
        for row in rows:
            # Only where says share voices can the register be wrong.
            if (row.status == PROMOTED) != (row.key in held) and row.voices != row.says_for:
                return None
        if len(rows) > _FEW_FINDINGS:
            rows = [old[r.key] if r.key in old and _alike(r, old[r.key]) else r for r in rows]
            rows.sort(key=rank)
        return rows, challenges

    def _promoted(self) -> set[str]:
        return {row.key for row in self.version.rows if row.status == PROMOTED}

    def _challenges(self, say: Vote, ruled: Mapping[str, int]) -> bool:
        if not ruled or say.hand is Provenance.REPEATED:
            return False
        key = self._place(say)
        if key in ruled:
            return say.refutes and say.seq > ruled[key]
        return not (say.refutes or self.says.many) and say.seq > max(ruled.values())

    def _advance(
        self, rows: list[FindingState], challenges: int, stamp: Stamp, written: int
    ) -> None:
        old, policy = self.version, self.rules.policy
        flags = CONTESTED if challenges or is_contested(rows, policy) else 0
        flags |= (MANY if policy.many else 0) | (0 if self.orders is NO_ORDERS else DIRECTED)
        self.version = TopicVersion(
            max(stamp.seq, old.seq),
            old.number + 1,
            depth_after(old, rows),
            stamp.time,
            written,
            self.rules.seq,
            flags,
            challenges,
            rows,
        )
        if self.anchors is not None:
            self.anchors.keep(row.key for row in rows)


def _moved(count: Count, refutes: bool, sign: int, alone: bool) -> Count:
    ref, voices, against, says_for, says_against = count
    if refutes:
        says_against += sign
        against = min(max(against + sign * alone, 0), says_against)
    else:
        says_for += sign
        voices = min(max(voices + sign * alone, 0), says_for)
    return Count(ref, voices, against, says_for, says_against)


def _alike(new: FindingState, old: FindingState) -> bool:
    return (
        new[:2] == old[:2]
        and new[3:] == old[3:]
        and abs(new.confidence - old.confidence) < _NOTICEABLE
    )


def events_between(old: TopicVersion, new: TopicVersion) -> list[tuple[str, FindingState]]:
    """What to announce. A demotion comes first, so that a reader never holds two rivals."""
    before = {row.key: row for row in old.rows if row.status == PROMOTED}
    after = {row.key: row for row in new.rows if row.status == PROMOTED}
    events: list[tuple[str, FindingState]] = []
    if before.keys() != after.keys():
        now = {row.key: row for row in new.rows}
        events += [
            (
                "finding.demoted",
                now.get(key) or FindingState(key, row.ref, 0.0, REJECTED, 0, 0, 0, 0),
            )
            for key, row in before.items()
            if key not in after
        ]
        events += [("finding.promoted", row) for key, row in after.items() if key not in before]
    if new.challenges and not old.challenges:
        events.append(("ruling.challenged", new.rows[0]))
    if new.contested != old.contested:
        leader = (new.rows or old.rows)[0]
        events.append(("conflict.opened" if new.contested else "conflict.resolved", leader))
    return events
