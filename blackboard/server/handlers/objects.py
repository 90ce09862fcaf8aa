"""Handles the fields of objects, and checks against schemas."""

from collections.abc import Awaitable, Sequence
from typing import Any, NamedTuple

from pydantic_core import to_json

from blackboard.model.errors import InvalidInput
from blackboard.model.names import attribute_key
from blackboard.model.operations.objects import CheckValues, GetFields, Misfit, ObserveFields
from blackboard.model.operations.observations import NewObservation
from blackboard.model.schemas import SchemaCheck
from blackboard.model.topics.versions import FindingState, TopicVersion
from blackboard.model.values import subject_id
from blackboard.server.context import Call
from blackboard.server.handlers.observations import as_list, prepare, submit
from blackboard.server.router import Json, Router
from blackboard.server.schemas import BoardSchemas, fault_error
from namespaces.stores import findings, names, topics

router = Router()

_PAGE_TOPICS = 100
_SHARED_FIELDS = ObserveFields.model_fields.keys() & NewObservation.model_fields.keys()


class _FieldRule(NamedTuple):
    """The `SchemaRule` of an object that is observed field by field."""

    request: ObserveFields

    def checks(self, schemas: BoardSchemas) -> list[SchemaCheck]:
        return schemas.for_fields(self.request.attribute, self.request.obj)

    def name(self, position: int) -> str:
        return [*(f"obj.{field}" for field in self.request.obj), "obj"][position]


@router.handles(ObserveFields)
def observe_fields(call: Call, request: ObserveFields) -> Awaitable[Json]:
    shared = {name: getattr(request, name) for name in _SHARED_FIELDS}
    # Each field stores its own copy of the note and the evidence.
    if (size := len(to_json(shared)) * len(request.obj)) > call.limits.message_bytes // 2:
        raise call.limits.exceeded(
            "message_bytes", f"With its note and evidence, the fields take {2 * size:,} bytes"
        )
    if len(set(map(attribute_key, request.obj))) < len(request.obj):
        raise InvalidInput(
            "obj has fields that differ only in case, spaces, _ or -, and so are one. Rename one.",
            field="obj",
        )
    rows = []
    for field, value in request.obj.items():
        own = {"attribute": f"{request.attribute}.{field}", "value": value}
        new = NewObservation.model_construct(**shared | own)
        rows.append(prepare(call, request, new, f"obj.{field}: "))
    return submit(call, request, rows, as_list, _FieldRule(request), atomic=True)


def _promoted(version: TopicVersion) -> Sequence[FindingState]:
    return list(version.promoted().values())


@router.handles(GetFields)
async def get_fields(call: Call, request: GetFields) -> dict[str, Any]:
    at, prefix = await call.derived_at(request.at), f"{request.attribute}."
    subject, _ = await names.of_topic(call.board, request.subject, request.attribute)
    fields: dict[str, Any] = {}
    size = 0
    after: str | None = ""
    while after is not None:
        versions, after = await topics.scan(
            call.board, after, prefix=subject_id(subject), at=at, count=_PAGE_TOPICS
        )
        ids = [id for id, version in versions.items() if version.promoted()]
        for id, topic in (await findings.read(call.board, ids, at, choose=_promoted)).items():
            field = topic.attribute.split(".", prefix.count("."))[-1]
            if attribute_key(topic.attribute.removesuffix(field)) == attribute_key(prefix):
                values = [finding.value for finding in topic.findings]
                is_list = versions[id].is_many
                # An older board may have both `Invoice.total` and `invoice.total`.
                if field not in fields or topic.attribute.startswith(prefix):
                    fields[field] = values if is_list else values[0]
                size += len(to_json(values))
        if size > call.limits.message_bytes // 2:
            raise call.limits.exceeded("message_bytes", "The fields are too large for one reply")
    return dict(sorted(fields.items()))


@router.handles(CheckValues)
async def check_values(call: Call, request: CheckValues) -> list[Misfit]:
    for index, each in enumerate(request.values):
        if each.kind == "set" and not isinstance(each.value, list):
            field = f"values[{index}].value"
            raise InvalidInput(f"{field} must be a list, since its kind is set.", field=field)
    checker = call.services.schema_checker
    known = await checker.load(call.board)
    checks = known.for_values((each.attribute, each.value, each.kind) for each in request.values)
    misfits: dict[int, Misfit] = {}
    for fault in await checker.faults(call.rights.name, checks):
        at = fault.position
        error = fault_error("items" if request.values[at].kind == "set" else "value", fault)
        misfits.setdefault(at, Misfit(index=at, message=error.message, **error.details))
    return list(misfits.values())


async def require_fit(call: Call, attribute: str, value: Any, name: str) -> None:
    """Refuses a ruling's or a merge's value if the schema would. `name` is its argument."""
    checker = call.services.schema_checker
    known = await checker.load(call.board)
    faults = await checker.faults(call.rights.name, known.for_values([(attribute, value, "value")]))
    # On a set it is one item, and the schema may describe the whole list.
    as_item = known.for_values([(attribute, [value], "set")])
    if faults and await checker.faults(call.rights.name, as_item):
        raise fault_error(name, faults[0])
