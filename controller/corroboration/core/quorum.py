"""Whether a topic still waits for answers before it promotes anything."""

from blackboard.model.findings import Policy
from blackboard.model.topics.premises import counted
from blackboard.model.topics.record import TopicRecord
from blackboard.model.topics.voices import are_independent, voices_of
from blackboard.model.topics.votes import CurrentVotes
from controller.corroboration.core.weights import MAX_ONLINE_VOTES


def with_wait(
    record: TopicRecord, votes: CurrentVotes, policy: Policy, *, is_settled: bool
) -> TopicRecord:
    """The record with its `waiting` and `answered`.

    A topic that `is_settled` does not wait again when an answer is retracted or expires. One
    that has lost all its answers starts afresh.
    """
    if record.has_quorum != (policy.quorum is not None):
        record = record._replace(has_quorum=policy.quorum is not None)
    if not votes:
        record = record._replace(first_answer=0, timed_out=False)
    if (policy.quorum or policy.within) and not (is_settled or record.timed_out):
        answered = _count_answers(counted(votes, record), policy.quorum)
        if policy.quorum is None or answered < policy.quorum:
            return record._replace(waiting=True, answered=answered)
    return record._replace(waiting=False, answered=0) if record.waiting else record


def _count_answers(votes: CurrentVotes, quorum: int | None) -> int:
    """Voices as they are declared: a quorum must not move out of reach when copying is found.

    A large topic that is short of its quorum in any case counts its votes.
    """
    if len(votes) > MAX_ONLINE_VOTES and (quorum is None or len(votes) < quorum):
        return len(votes)
    answers = [vote for vote in votes if not vote.refutes]
    return len(answers if are_independent(answers) else voices_of(answers))
