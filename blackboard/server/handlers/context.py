"""Gives the board as text for a prompt, and records the values that it shows."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from blackboard.model.aliases import NO_ALIASES
from blackboard.model.context import lines
from blackboard.model.context.fitting import Selection
from blackboard.model.context.lines import DETAILS, Detail, Entry
from blackboard.model.memories import FINDING_PREFIX, memory_seq
from blackboard.model.operations.context import BoardContext, ReadContext
from blackboard.model.operations.shown import sides_shown
from blackboard.model.parts import source_name
from blackboard.model.patterns import matches
from blackboard.model.token_counts import estimate_tokens
from blackboard.model.topics.cited import cited_id_in
from blackboard.model.topics.muting import hide_muted
from blackboard.model.values import TOPIC_ID_CHARS, VALUE_KEY_CHARS, fold_text, value_key
from blackboard.server.context import Call
from blackboard.server.context_scope import Scope, find_scope
from blackboard.server.handlers.findings import read_topics
from blackboard.server.handlers.shown import record_shown
from blackboard.server.router import Router
from namespaces.stores import memories, names, premises, topics
from namespaces.stores.shown import ShownKey

router = Router()

_MAX_TOKENS = 200_000
_MAX_LISTED = 1000
_MAX_CITED = 100
"""Of the topics that are left out, this many are read for their finding's id."""
_SCOPE_ID_CHARS = len(FINDING_PREFIX) + TOPIC_ID_CHARS
_END_OF_LOG = 16**12 - 2
"""A read at a position leaves out the votes."""
_MIN_ENTRY_TOKENS = 10
_USUAL_ENTRY_TOKENS = 50
_MIN_PAGE, _MAX_PAGE = 10, 50
_SEPARATORS = re.compile(r"[\s_-]+")

_Writer = Callable[[Detail], Entry]


@router.handles(ReadContext)
async def read_context(call: Call, request: ReadContext) -> BoardContext:
    await call.caught_up()
    budget = min(request.budget, _MAX_TOKENS, call.limits.message_bytes // 64)
    scope = await find_scope(call, request, _MAX_LISTED + budget // _MIN_ENTRY_TOKENS)
    selection, gone, done = Selection(budget), set[str](), 0
    while done < len(scope.ids) and not selection.is_full:
        size = min(_MIN_PAGE + selection.left // _USUAL_ENTRY_TOKENS, _MAX_PAGE)
        page, done = scope.ids[done : done + size], done + size
        writers = await _load(call, page, scope, request.blind)
        gone.update(id for id in page if id not in writers)
        for id in page:
            if id in writers and not selection.is_full:
                selection.offer(map(writers[id], DETAILS))
    total = max(scope.total, len(scope.ids)) - len(gone)
    text, entries = selection.finish(total), selection.entries
    if not request.peek:
        source = source_name(call.rights.name, request.speaking_as)
        await record_shown(call, source, _shown_keys(entries, source))
    citations, left_out = [entry.id for entry in entries], total - len(entries)
    accounted = gone.union(id[:_SCOPE_ID_CHARS] for id in citations)
    missing = [id for id in scope.ids if id not in accounted][:_MAX_LISTED]
    missing[:_MAX_CITED] = await _as_cited(call, missing[:_MAX_CITED])
    if left_out > len(missing):
        missing.append(f"and {left_out - len(missing):,} more")
    return BoardContext(
        text=text,
        tokens=estimate_tokens(text),
        citations=citations,
        omitted=[*(entry.id for entry in entries if entry.is_cut), *missing],
        left_out=left_out,
        cursor=str(scope.cursor),
    )


async def _as_cited(call: Call, ids: Sequence[str]) -> list[str]:
    topic_ids = [id.removeprefix(FINDING_PREFIX) for id in ids if id.startswith(FINDING_PREFIX)]
    stored = (await topics.load(call.board, topic_ids, at=_END_OF_LOG))[0] if topic_ids else {}
    cited = {FINDING_PREFIX + id: cited_id_in(id, topic.version) for id, topic in stored.items()}
    return [cited.get(id, id) for id in ids]


async def _load(
    call: Call, ids: Sequence[str], scope: Scope, blind: Sequence[str]
) -> dict[str, _Writer]:
    """How to write each of these that still exists, and that the caller may read."""
    writers: dict[str, _Writer] = {}
    seqs = {seq: id for id in ids if (seq := memory_seq(id))}
    stored = await memories.fetch(call.board, list(seqs))
    suspended = await premises.suspended(call.board, stored.values())
    for seq, memory in stored.items():
        if memory.is_current() and seq not in suspended and call.rights.may_read(memory.namespace):
            writers[seqs[seq]] = partial(lines.memory_entry, memory.public())
    topic_ids = [id.removeprefix(FINDING_PREFIX) for id in ids if id.startswith(FINDING_PREFIX)]
    for id in scope.withdrawn.keys() & topic_ids:
        writers[FINDING_PREFIX + id] = partial(lines.withdrawn_entry, id, scope.withdrawn[id])
    found = await read_topics(call, topic_ids, None, lambda version: version.rows)
    hidden = list(map(_loosely, blind))
    aliases = await names.aliases(call.board) if blind else NO_ALIASES
    for id, topic in found.items():
        joined = map(_loosely, aliases.joined("attribute", topic.attribute))
        is_hidden = any(_covers(pattern, name) for name in joined for pattern in hidden)
        write = lines.hidden_entry if is_hidden else lines.topic_entry
        writers[FINDING_PREFIX + id] = partial(write, id, hide_muted(topic))
    return writers


def _loosely(name: str) -> str:
    """Hiding too much is the lesser harm, so `root_cause` also hides `Root Cause`."""
    return _SEPARATORS.sub("", fold_text(name))


def _covers(pattern: str, attribute: str) -> bool:
    """An object's name hides its fields too."""
    return matches(pattern, attribute) or matches(f"{pattern}.*", attribute)


def _shown_keys(entries: Sequence[Entry], source: str) -> Iterator[ShownKey]:
    """What the source itself says is no news to it."""
    for entry in entries:
        topic = entry.id[:_SCOPE_ID_CHARS].removeprefix(FINDING_PREFIX)
        for finding in entry.findings:
            own = {each.refutes for each in finding.observations if each.source == source}
            for refutes in set(sides_shown(finding)) - own:
                yield ShownKey(topic, value_key(finding.value), refutes)
                yield ShownKey(topic, finding.id[-VALUE_KEY_CHARS:], refutes)
