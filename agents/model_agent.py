"""An agent that answers the controller's questions with a model at an OpenAI-compatible endpoint.

    python agents/model_agent.py MODEL --base-url http://127.0.0.1:8080/v1 --attribute root_cause

It needs the extra `openai`. The key comes from OPENAI_API_KEY, and the board's address and token
from where `connect` finds them.
"""

import argparse
import json
import logging
import os
import sys
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from blackboard import Agent, BlackboardError, Task
from blackboard.model.loopback import is_loopback

try:
    from openai import (
        AsyncOpenAI,
        BadRequestError,
        DefaultAsyncHttpxClient,
        UnprocessableEntityError,
    )
except ImportError:
    sys.exit('This agent needs the official client: pip install "openai>=1.99"')

logger = logging.getLogger("blackboard.model_agent")

INSTRUCTIONS = """\
You give one independent opinion on a subject's attribute. Reply with one JSON object:
"note": your reasoning, in a sentence or two;
"value": the answer alone, in as few words as you can, or null if you cannot tell;
"confidence": the chance that it is right, from 0 to 1."""


class Opinion(BaseModel):
    note: str | None = None
    value: Any
    confidence: float | None = Field(default=None, ge=0, le=100, allow_inf_nan=False)

    @property
    def fraction(self) -> float | None:
        """The confidence from 0 to 1. Models often give a percentage, whatever the prompt says."""
        stated = self.confidence
        return stated / 100 if stated is not None and stated > 1 else stated


def read_opinion(reply: str) -> Opinion:
    """The last opinion in a reply, which may have thoughts or a code fence around it."""
    decoder, found, start = json.JSONDecoder(), None, reply.find("{")
    while start >= 0:
        try:
            content, end = decoder.raw_decode(reply, start)
            found = Opinion.model_validate(content)
        except (json.JSONDecodeError, ValidationError, RecursionError):
            end = start + 1
        start = reply.find("{", end)
    if found is None:
        raise ValueError(f"The model's reply holds no JSON object with a value: {reply[:200]!r}")
    return found


def _reply_format(choices: list[Any] | None) -> Any:
    fields = {
        "note": {"type": "string"},
        "value": {"enum": [*choices, None]} if choices else {"type": ["string", "null"]},
        "confidence": {"type": "number"},
    }
    schema = {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }
    return {
        "type": "json_schema",
        "json_schema": {"name": "opinion", "strict": True, "schema": schema},
    }


def model_agent(
    name: str, client: AsyncOpenAI, model: str, attribute: str = "*", **options: Any
) -> Agent:
    """An agent that `answers` the attribute. `options` go to `Agent`."""
    # The client retries what is worth retrying, and after a failure the controller asks another.
    agent = Agent(name, **{"attempts": 1, **options})

    async def complete(question: dict[str, Any]) -> str:
        messages: Any = [
            {"role": "system", "content": INSTRUCTIONS},
            {"role": "user", "content": json.dumps(question, ensure_ascii=False)},
        ]
        create = client.chat.completions.create
        try:
            shape = _reply_format(question.get("choices"))
            reply = await create(model=model, messages=messages, response_format=shape)
        except (BadRequestError, UnprocessableEntityError):
            # Not every endpoint takes a schema.
            reply = await create(model=model, messages=messages)
        return reply.choices[0].message.content or ""

    @agent.answers(attribute)
    async def opinion(task: Task) -> None:
        subject, asked = str(task.event.subject), str(task.event.attribute)
        # The model sees the policy's choices but no findings, so that it answers independently.
        choices = (await task.board.topic(subject, asked)).policy.choices
        question = {
            "subject": subject,
            "attribute": asked,
            "details": task.event.details,
            "choices": choices,
        }
        answer = read_opinion(await complete({k: v for k, v in question.items() if v is not None}))
        if answer.value is None:
            logger.info("%s cannot tell the %s of %s", name, asked, subject)
            return
        # With one origin, agents that run the same model count as one voice.
        await task.board.observe(
            subject,
            asked,
            answer.value,
            confidence=answer.fraction,
            note=answer.note,
            origin=f"model:{model}",
        )

    return agent


def open_client(base_url: str | None) -> AsyncOpenAI:
    """A client of the endpoint, by default OpenAI's. It uses no proxy for one on this machine."""
    http = None
    if base_url and is_loopback(base_url):
        http = DefaultAsyncHttpxClient(mounts={"http://": None, "https://": None, "all://": None})
    # A local server needs no key, and the client refuses to start without one.
    key = os.environ.get("OPENAI_API_KEY") or "none"
    return AsyncOpenAI(base_url=base_url, api_key=key, http_client=http)


def main() -> None:
    parser = argparse.ArgumentParser(description="Answer a board's questions with a model.")
    parser.add_argument("model")
    parser.add_argument("--base-url", help="the endpoint; else OPENAI_BASE_URL, else OpenAI's")
    parser.add_argument("--attribute", default="*", help="a pattern (default: all)")
    parser.add_argument("--name", help="the agent's name (default: the model's)")
    parser.add_argument("--board", default="default")
    parser.add_argument("--concurrency", type=int, default=4)
    args = parser.parse_args()
    client = open_client(args.base_url or os.environ.get("OPENAI_BASE_URL"))
    name = args.name or args.model.rpartition("/")[2]
    options = {"board": args.board, "concurrency": args.concurrency}
    try:
        model_agent(name, client, args.model, args.attribute, **options).serve_forever()
    except BlackboardError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
