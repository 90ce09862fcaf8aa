"""How erasure treats each key in Redis. A test fails for a key that is not listed here.

`ERASERS` is also what an erasure runs, in this order.
"""

from collections.abc import Awaitable, Callable

from namespaces.erasure.blobs import erase_blobs
from namespaces.erasure.claims import erase_claims
from namespaces.erasure.erasure import Erasure
from namespaces.erasure.log import erase_from_log
from namespaces.erasure.memories import erase_memories
from namespaces.erasure.names import erase_names
from namespaces.erasure.observations import erase_observations
from namespaces.erasure.private_namespaces import erase_private_namespaces
from namespaces.erasure.runs import erase_runs
from namespaces.erasure.spending import erase_spending
from namespaces.erasure.suppressions import erase_suppressions
from namespaces.erasure.topics import erase_commands, erase_learned
from namespaces.erasure.tracebacks import erase_tracebacks
from namespaces.erasure.verdicts import erase_verdicts

ERASERS: dict[Callable[[Erasure], Awaitable[None]], str] = {
    erase_memories: "memories memory_analyses memory_vectors memory_votes",
    erase_verdicts: "verdicts",
    erase_observations: "topic_subjects observations",
    erase_commands: "directives",
    erase_names: "names aliases",
    erase_learned: "weights sources asks",
    erase_spending: "spending spending_order promotion_counts",
    erase_runs: "runs run_items",
    erase_claims: (
        "claims claims_in_order claim_results claims_seen_done claimed_paths claim_events"
    ),
    erase_suppressions: "suppressions",
    erase_tracebacks: "task_errors",
    erase_private_namespaces: "tasks",
    erase_blobs: "blobs blobs_in_order blob_parts",
    erase_from_log: "log log_copy",
}
"""The keys of a board that hold users' data, by the function that erases from them."""

KEPT: dict[str, str] = {
    "leases timers": "Name the runs and claims that are held. Their erasers drop or rename these.",
    "meta revisions tombstones replies old_replies": "Numbers, ids and hashes.",
    "memory_order memory_keys memories_by_namespace memory_ends memory_folds": "Seqs and hashes.",
    "memory_changes memory_erased": "Seqs and hashes.",
    "observation_blocks observation_ends observations_by_subject marks": "Seqs and hashes.",
    "versions standing superseded conflicts lessons tallies echoes": "Numbers and hashes.",
    "topic_changes topics_by_attribute alike_topics": "Hashes.",
    "premises dependants premises_by_topic premise_changes": "Seqs and hashes.",
    "shown shown_order": "Times and hashes.",
    "directives_by_topic alias_moves audits ask_endings corroboration": "Numbers and hashes.",
    "run_index run_order run_states waiting_since paces blob_uploads": "Numbers and hashes.",
    "once_marks suppression_order": "The hashes that keep an action from being sent.",
    "chain_budgets gatherings latest_tasks task_numbers task_writes": "Numbers and hashes.",
    "tasks_by_state task_queue task_lanes task_outcomes trips held": "Ids, and agents' names.",
    "journal": "What an export in progress has to undo. An erasure that it concerns ends it.",
    "set_aside": "Hashes, types of errors, and names of agents and handlers.",
    "unhandled_tasks demotions": "Numbers, hashes and agents' names.",
    "writers memory_marks": "Numbers, and sources' names.",
    "agents_since agent_states workers failure_breakers failure_streaks": "Agents' names.",
    "agents agent_versions version_members known_triggers": "What the agents' code declares.",
    "policies policy_records applied_policies": "Configuration, which an operator sets.",
    "webhooks webhook_states": "An operator's configuration, and a position in the log.",
}
"""The other keys of a board, with what they hold."""

SERVER_KEYS: dict[str, str] = {
    "boards": "The boards' names. Deleting a board removes its name.",
    "tokens": "Tokens and console logins: hashes, names and grants.",
    "controllers": "The ids of the running controllers.",
    "rewrite": "Nothing: it exists while a rewrite of the files is due.",
}
"""The keys outside any board, by their hash tag: `bb:{TAG}`."""
