"""Helpers that write and read topics in tests."""

import secrets

from blackboard.model.operations.observations import ImportObservations


async def listed(items):
    return [item async for item in items]


async def findings_summary(board, subject="checkout", attribute="cause"):
    """Each finding's value, status and voices, once the board has settled."""
    await board.settle()
    topic = await board.topic(subject, attribute)
    return [(finding.value, finding.status, finding.voices) for finding in topic.findings]


async def events_of(board, *types):
    """All events of these types so far."""
    await board.settle()
    head, seen = (await board.summary()).seq, []
    async with board.subscribe(after=0) as events:
        async for event in events:
            if any(event.type.startswith(kind.rstrip("*")) for kind in types):
                seen.append(event)
            if event.seq >= head:
                break
    return seen


async def import_rows(board, rows, **fields):
    """Observes each (source, subject, value) of the attribute `cause`."""
    file = secrets.token_hex(8)
    observations = [
        {"source": source, "subject": subject, "attribute": "cause", "value": value}
        | {"mark": f"{file}{index}", **fields}
        for index, (source, subject, value) in enumerate(rows)
    ]
    for start in range(0, len(observations), 500):
        await board._call(ImportObservations.of(file=file, rows=observations[start : start + 500]))
