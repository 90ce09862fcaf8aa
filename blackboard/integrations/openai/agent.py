"""An agent that answers `ask` with a model."""

import json
from datetime import timedelta
from typing import Any, Literal

from pydantic import TypeAdapter

from blackboard.client.agents.agent import Agent
from blackboard.client.agents.task import Task
from blackboard.integrations.openai.endpoint import Endpoint, Usage
from blackboard.integrations.openai.opinions import (
    Opinion,
    read_opinion,
    reply_format,
    typed_as_on_topic,
)
from blackboard.model.credentials import mask_credentials
from blackboard.model.errors import InvalidInput
from blackboard.model.findings import Topic

Shape = Literal["value", "set", "fields"]

_INSTRUCTIONS = """\
You give one independent opinion. The user's message is a JSON object with a subject, an attribute \
of it, and perhaps a question, details, choices and a schema. Reply with one JSON object:
"note": your reasoning, in a sentence or two;
"value": {value}, or null if you cannot tell;
"confidence": the chance that it is right, from 0 to 1."""
_VALUES: dict[Shape, str] = {
    "value": "the answer alone, in as few words as you can",
    "set": "a list of everything that you find, which is empty if there is nothing",
    "fields": "an object with the fields of the schema",
}
_SCALAR = {"type": ["string", "number", "boolean"]}
_TYPICAL_USAGE = Usage(300, 100)
_MAX_NOTE_CHARS = 2000


class ModelBackedAgent(Agent):
    """What `ModelAgent` and `ModelJudge` share: an `Agent` with an endpoint."""

    def __init__(
        self,
        model: str,
        name: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        input_price: float | None = None,
        output_price: float | None = None,
        timeout: float | timedelta = 300,
        **options: Any,
    ) -> None:
        prices = {"input_price": input_price, "output_price": output_price}
        self._endpoint = Endpoint(model, base_url, api_key, timeout=timeout, **prices)
        if options.get("max_spend") is not None and not self._endpoint.has_prices:
            raise InvalidInput(
                "max_spend needs input_price and output_price, to turn tokens into dollars.",
                field="max_spend",
            )
        super().__init__(name, **{"concurrency": 4, **options})


class ModelAgent(ModelBackedAgent):
    """An `Agent` that answers questions with a model at an OpenAI-compatible endpoint.

    The model never sees the others' answers. If it cannot tell or refuses, the agent abstains.
    Agents that run the same model count as one voice. Each call's tokens are reported.

    Args:
        model: The model's name at the endpoint.
        attribute: The pattern of attributes that it answers.
        name: The agent's name. By default the model's, after its last `/`.
        instructions: Added to the system prompt.
        shape: An answer is one `"value"`, a `"set"` of items, or an object's `"fields"`.
        schema: A type or a JSON Schema for the value, each item, or the object. By default, the
            policy's.
        **options: Those of `Agent`, and these. `base_url`: by default `OPENAI_BASE_URL`, or
            OpenAI's. `api_key`: by default `OPENAI_API_KEY`; a local server needs none.
            `input_price` and `output_price`: dollars for a million tokens, to report each call's
            cost. `timeout`: how long a call may take.

    Raises:
        InvalidInput: If an argument cannot be used.
    """

    def __init__(
        self,
        model: str,
        *,
        attribute: str = "*",
        name: str | None = None,
        instructions: str = "",
        shape: Shape = "value",
        schema: Any = None,
        **options: Any,
    ) -> None:
        if shape not in _VALUES:
            raise InvalidInput('shape must be "value", "set" or "fields".', field="shape")
        # The endpoint retries what is worth retrying, and after a failure another agent is asked.
        super().__init__(model, name or str(model).rpartition("/")[2], **{"attempts": 1, **options})
        self._shape = shape
        self._instructions = f"{_INSTRUCTIONS.format(value=_VALUES[shape])}\n{instructions}".strip()
        is_type = schema is not None and not isinstance(schema, dict)
        self._schema = TypeAdapter(schema).json_schema() if is_type else schema
        cost = self._endpoint.price(_TYPICAL_USAGE) if self._endpoint.has_prices else None

        @self.answers(attribute, cost=cost)
        async def opinion(task: Task) -> None:
            topic = await task.board.topic(str(task.event.subject), str(task.event.attribute))
            await self._record(task, topic, await self._opinion(task, topic))

    async def _opinion(self, task: Task, topic: Topic) -> Opinion:
        choices, schema = topic.policy.choices, self._schema or topic.policy.schema
        asked = {
            "subject": topic.subject,
            "attribute": topic.attribute,
            "question": task.event.more("question"),
            "details": task.event.more("details"),
            "choices": choices,
            "schema": schema,
        }
        content = json.dumps({k: v for k, v in asked.items() if v is not None}, ensure_ascii=False)
        value: dict[str, Any] = {"enum": choices} if choices else dict(schema or _SCALAR)
        if self._shape == "set":
            definitions = {"$defs": value.pop("$defs")} if "$defs" in value else {}
            value = {"type": "array", "items": value, **definitions}
        elif self._shape == "fields" and not schema:
            value = {"type": "object"}
        form = reply_format(value, strict=not schema and self._shape != "fields")
        reply = await self._endpoint.complete(task, self._instructions, content, form)
        if reply.refusal is not None:
            return Opinion(value=None, note=reply.refusal)
        if (opinion := read_opinion(reply.text)) is None:
            raise self._endpoint.error("replied with no JSON object that has a value", reply.text)
        expected = {"set": list, "fields": dict}.get(self._shape, object)
        if opinion.value is not None and not isinstance(opinion.value, expected):
            raise self._endpoint.error(f"gave a value that is no {expected.__name__}", reply.text)
        if not schema:
            opinion.value = typed_as_on_topic(opinion.value, topic)
        return opinion

    async def _record(self, task: Task, topic: Topic, opinion: Opinion) -> None:
        board, about = task.board, (topic.subject, topic.attribute)
        note = mask_credentials(opinion.note or "")[:_MAX_NOTE_CHARS] or None
        if opinion.value is None:
            await board.abstain(*about, note=note)
            return
        name = {"value": "observe", "set": "observe_set", "fields": "observe_fields"}[self._shape]
        await getattr(board, name)(
            *about,
            opinion.value,
            confidence=opinion.confidence,
            note=note,
            origin=f"model:{self._endpoint.model}",
        )
