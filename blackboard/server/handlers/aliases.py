"""Handles adding, removing and listing aliases."""

from blackboard.model.aliases import MAX_ALIASES, MAX_ALIASES_OF_NAME, Aliases, NameAlias
from blackboard.model.errors import InvalidInput, LimitExceeded, VersionMismatch
from blackboard.model.names import NameKind
from blackboard.model.operations.aliases import AddAlias, ListAliases, RemoveAlias
from blackboard.model.record import Page
from blackboard.server.context import Call, paginate
from blackboard.server.handlers.findings import policies_of
from blackboard.server.router import Router
from controller.corroboration.alias_job import APPLYING
from namespaces.stores import aliases, boards, names
from namespaces.stores.names import Names

router = Router()

_MOVE_TIMEOUT = 5.0


async def _lookup(call: Call, kind: NameKind, *given: str) -> Names:
    subjects, attributes = (given, ()) if kind == "subject" else ((), given)
    return await names.lookup(call.board, subjects, attributes)


async def _wait_for_moves(call: Call) -> None:
    """Waits a while for the change to reach old topics, so that the next read shows it."""

    async def is_done() -> bool | None:
        progress = await boards.progress(call.board, call.rights.name)
        return (progress.cursor >= progress.last_write and APPLYING not in progress.busy) or None

    await call.board.until(is_done, "progress", timeout=_MOVE_TIMEOUT)


@router.handles(AddAlias)
async def add_alias(call: Call, request: AddAlias) -> NameAlias:
    (kind, given), header = request.named(), call.write_header(request)
    if kind == "attribute" and len(request.into) > call.limits.name_chars:
        raise call.limits.exceeded("name_chars", "into is too long for an attribute", field="into")
    while True:
        known = await _lookup(call, kind, given, request.into)
        name, into = known.for_write(kind, given), known.for_write(kind, request.into)
        if (alias := known.aliases.get(kind, name)) and alias.into == into:
            await _wait_for_moves(call)
            return alias
        _check(known.aliases, kind, name, into)
        if kind == "attribute":
            await _require_policy(call, name, known.aliases.target(kind, into))
        if await aliases.add(call.board, header, known, kind, name, into):
            # If it was a resend and the alias has been removed since, this adds it again.
            header.pop("key", None)


def _check(known: Aliases, kind: NameKind, name: str, into: str) -> None:
    if name == into:
        raise InvalidInput(
            f'The {kind} "{name}" cannot be an alias of itself. Spellings that differ only in '
            "case, spaces, _ and - need no alias.",
            field="into",
        )
    if alias := known.get(kind, name):
        raise InvalidInput(
            f'The {kind} "{name}" is already an alias of "{alias.into}". Call unalias first.',
            field=kind,
        )
    if name in (path := known.path(kind, into)):
        cycle = " → ".join(f'"{each}"' for each in (name, *path))
        raise InvalidInput(f"That would be a cycle: {cycle}. Call unalias first.", field="into")
    joined = len(known.joined(kind, name)) + len(known.joined(kind, into)) - 1
    if len(known) >= MAX_ALIASES or joined > MAX_ALIASES_OF_NAME:
        raise LimitExceeded(
            f"A board may have {MAX_ALIASES:,} aliases, and a name {MAX_ALIASES_OF_NAME}. "
            "Remove some with unalias.",
            limit="aliases",
        )


async def _require_policy(call: Call, name: str, target: str) -> None:
    """A join must not leave topics without their `requires` or their schema, unnoticed."""
    policies = await policies_of(call)
    own, other = policies.rules(name).policy.attribute, policies.rules(target).policy.attribute
    if own != "*" and other == "*":
        raise InvalidInput(
            f'The policy "{own}" covers "{name}", and would no longer apply. Set a policy for '
            f'"{target}" first, or join the names the other way round.',
            field="into",
        )


@router.handles(RemoveAlias)
async def remove_alias(call: Call, request: RemoveAlias) -> None:
    (kind, given), header = request.named(), call.write_header(request)
    is_removed = False
    while not is_removed:
        known = await _lookup(call, kind, given)
        name = known.spelled(kind, given)
        if (alias := known.aliases.get(kind, name)) and request.if_into not in (None, alias.into):
            raise VersionMismatch(
                f'"{name}" has become an alias of "{alias.into}" since you read it, so it stays.',
                field="if_into",
            )
        is_removed = await aliases.remove(call.board, header, known, kind, name)
    await _wait_for_moves(call)


@router.handles(ListAliases)
async def list_aliases(call: Call, request: ListAliases) -> Page[NameAlias]:
    return paginate(list(await names.aliases(call.board)), request)
