"""A result comes back with the same type and value, or its step fails with a clear error."""

import enum
import json
import re
import subprocess
import sys
import threading
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass, field, is_dataclass, make_dataclass
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from pydantic import BaseModel, Field, PrivateAttr, RootModel, SecretBytes, SecretStr, create_model
from pydantic_core import from_json

from blackboard import Forbidden, InvalidInput, WrongState, connect
from blackboard.client.runs.encoding.encoder import Encoded
from blackboard.client.runs.results import ResultCodec
from blackboard.model.operations.runs.execution import ResultFields, SaveStep, StartStep
from blackboard.model.operations.runs.queries import ListSteps
from tests.waits import listed, take

T = TypeVar("T")
PNG = b"\x89PNG\r\n\x1a\n\x00\x00"


@dataclass(frozen=True)
class Paid:
    id: Any


@dataclass(frozen=True, slots=True)
class Declined:
    id: Any


class Message(BaseModel, extra="allow"):
    content: Any = Field(None, alias="Content")


class Reply(Message):
    calls: Any = ()
    trace: Any = Field(None, exclude=True)
    _cost: Any = PrivateAttr(0)


class Box(BaseModel, Generic[T]):
    item: T


class Login(BaseModel):
    user: str
    password: SecretStr


class Pair(NamedTuple):
    left: Any
    right: Any


class UserId(str):
    def __str__(self):
        return "a user"


class Color(enum.StrEnum):
    RED = "red"


class Mode(enum.Flag):
    READ = 1
    WRITE = 2


def reply(content, calls, hidden):
    made = Reply(Content=content, calls=calls, trace=hidden, more=calls)
    made._cost = hidden
    return made


def spelled(value):
    """Every type and every bit of state in a value, in a form that `==` compares exactly."""
    if isinstance(value, np.ndarray | np.generic):
        state = str(value.dtype), value.shape, repr(value.tolist())
    elif isinstance(value, SecretStr | SecretBytes):
        state = value.get_secret_value()
    elif isinstance(value, BaseModel):
        state = spelled({**value.__getstate__(), "__dict__": dict(sorted(vars(value).items()))})
    elif is_dataclass(value):
        state = spelled(value.__getstate__())
    elif isinstance(value, dict):
        state = spelled(list(value.items())), getattr(value, "default_factory", None)
    elif isinstance(value, set | frozenset):
        state = sorted(map(spelled, value))
    elif isinstance(value, list | tuple | deque):
        state = list(map(spelled, value))
    else:
        state = repr(value)
    parts = [state] if isinstance(state, str | bytes) else state
    name = type(value).__qualname__.partition("[~")[0]
    return f"{name}({', '.join(map(str, parts))})"


def returning(value, annotation=Any):
    def function():
        return value

    function.__annotations__["return"] = annotation
    return function


def never(*_):
    raise AssertionError("It was run again.")


def stored(value, annotation=Any):
    """The encoded value, after the trip to the server and back."""
    encoded = ResultCodec(returning(None, annotation)).encode(value)
    return Encoded(**from_json(ResultFields.parse(encoded._asdict()).model_dump_json()))


def read(encoded, annotation=Any):
    return ResultCodec(returning(None, annotation)).decode(encoded)


KEYS = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), st.text(), st.binary(),
    st.dates(), st.times(), st.timedeltas(), st.uuids(), st.fractions(), st.ip_addresses(),
    st.datetimes(timezones=st.none() | st.just(ZoneInfo("Europe/Prague"))),
    st.decimals(allow_nan=False), st.text().map(UserId), st.integers().map(Paid),
    st.sampled_from([Color.RED, Mode.READ | Mode.WRITE, Mode(0), Path("a/b"), b"data:;base64,"]),
)  # fmt: skip
DTYPES = arrays.scalar_dtypes() | st.sampled_from(["U3", "S3"]).map(np.dtype)
LEAVES = st.one_of(
    KEYS, st.floats(), st.decimals(), st.complex_numbers(), st.binary().map(bytearray),
    st.text().map(SecretStr), st.binary().map(SecretBytes), st.sets(KEYS, max_size=3),
    st.frozensets(KEYS, max_size=3), DTYPES.flatmap(arrays.from_dtype),
    arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=2)),
)  # fmt: skip


def holding(parts):
    lists, dicts = st.lists(parts, max_size=3), st.dictionaries(KEYS, parts, max_size=3)
    return st.one_of(
        lists, lists.map(tuple), lists.map(deque), dicts, dicts.map(OrderedDict),
        dicts.map(lambda items: defaultdict(list, items)), st.lists(KEYS, max_size=3).map(Counter),
        st.dictionaries(st.text(), parts, max_size=3), parts.map(Paid), parts.map(Declined),
        st.builds(Pair, parts, parts), st.builds(Message, Content=parts), parts.map(RootModel[Any]),
        st.builds(reply, parts, parts, parts), st.builds(Box[int], item=st.integers()),
    )  # fmt: skip


@settings(max_examples=300, derandomize=True, deadline=None, suppress_health_check=HealthCheck)
@given(st.recursive(LEAVES, holding, max_leaves=6))
def test_any_value_comes_back_with_the_same_types_and_state(value):
    assert spelled(read(stored(value))) == spelled(value)
    for wrapped, annotation in (
        (Declined(value), Paid | Declined),
        ([reply(value, [value], 1)], list[Message]),
    ):
        assert spelled(read(stored(wrapped, annotation), annotation)) == spelled(wrapped)


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (Paid | Declined, Declined("ch_1")),
        (Message, reply("Hi", [{"name": "search"}], "t-1")),
        (Login, Login(user="ann", password="hunter2")),
        (bytes, PNG),
        (Any, PNG),
        (int, np.int64(7)),
        (float, 1),
        (float, float("nan")),
        (date | str, "2026-01-02"),
        (date, datetime.fromisoformat("2026-01-02T00:00+05:30")),
        (re.Pattern, re.compile("a+")),
    ],
)
async def test_steps_and_actions_give_the_same_first_time_and_resumed(board, annotation, value):
    def act(key):
        return value

    async def lose(key):
        raise ConnectionResetError

    act.__annotations__["return"] = lose.__annotations__["return"] = annotation
    for _ in range(2):
        async with board.run("job") as run:
            results = [
                await run.step("step", returning(value, annotation)),
                await run.action("action", act),
                await run.action("verified", lose, verify=act, timeout=0.05, attempts=20),
            ]
        assert list(map(spelled, results)) == [spelled(value)] * 3


def defines_its_class():
    @dataclass
    class Inner:
        x: int

    return Inner(1)


def contains_itself():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda: {"lock": threading.Lock()}, "holds a lock"),
        (lambda: defaultdict(lambda: 1), "holds a defaultdict"),
        (lambda: np.array([object()]), "numpy's object"),
        (lambda: np.ma.masked_array([1], [True]), "MaskedArray"),
        (returning(re.compile("a", re.IGNORECASE), re.Pattern), "holds a Pattern"),
        (defines_its_class, "Define the class outside"),
        (contains_itself, "contains itself"),
    ],
)
async def test_what_would_come_back_changed_is_an_error(board, function, cause):
    async with board.run("job") as run:
        with pytest.raises(InvalidInput, match=cause):
            await run.step("make", function)
    assert (await board.run_summary("job")).steps == 0


def test_an_annotation_parses_plain_json():
    assert read(stored({"id": 1}, Paid), Paid) == Paid(1)
    assert read(stored({"item": "2026-01-02"}), Box[date]) == Box[date](item=date(2026, 1, 2))


async def test_a_result_that_was_stored_without_types_is_read_by_its_annotation(board):
    async with board.run("job") as run:
        for name in "ab":
            save = SaveStep.of(**run._lease.fields, name=name, result=[{"id": 1}, "1.10"])
            await run._lease.call(save)
    async with board.run("job") as run:
        assert await run.step("a", never) == [{"id": 1}, "1.10"]
        assert await run.step("b", returning(0, tuple[Paid, Decimal])) == (Paid(1), Decimal("1.10"))


def dataclass_named(name, **defaults):
    return make_dataclass(
        name, [(k, Any) if v is ... else (k, Any, field(default=v)) for k, v in defaults.items()]
    )


def model_named(name, **defaults):
    return create_model(name, **{key: (Any, value) for key, value in defaults.items()})


@pytest.mark.parametrize("define", [dataclass_named, model_named])
def test_a_class_may_move_and_change_its_fields_between_deploys(define):
    old = define("Order", id=..., note=...)
    old.__module__ = "gone"
    encoded = stored(old(id=1, note="rush"), old)
    encoded = encoded._replace(types=encoded.types.replace("gone:", "also_gone:"))
    new = define("Order", id=..., currency="EUR")
    assert spelled(read(encoded, new)) == spelled(new(id=1))
    with pytest.raises(InvalidInput, match="without its field total"):
        read(encoded, define("Order", id=..., total=...))
    with pytest.raises(InvalidInput, match="has not loaded"):
        read(encoded, define("Purchase", id=..., note=...))


ran = []


@dataclass
class Watched:
    id: Any

    def __new__(cls, *args):
        ran.append("new")
        return super().__new__(cls)

    def __setattr__(self, name, value):
        ran.append("setattr")


@pytest.mark.parametrize("kind", ["dataclass", "model", "subclass", "enum", "secret"])
def test_reading_imports_nothing_and_calls_nothing_that_the_data_names(kind, tmp_path, monkeypatch):
    (tmp_path / "unloaded.py").write_text("raise SystemExit('It was imported.')")
    monkeypatch.syspath_prepend(tmp_path)
    watched = f"{__name__}:Watched"
    for name in ("unloaded:Thing", "builtins:print", "pathlib:Path", f"{__name__}:never", watched):
        node = {
            "model": [kind, 0, name, None, 0, []],
            "enum": [kind, 0, name],
            "secret": [kind, name, None],
        }.get(kind, [kind, 0, name, None])
        encoded = Encoded({"id": 1}, json.dumps([node]))
        if (kind, name) == ("dataclass", watched):
            assert read(encoded).id == 1
        else:
            with pytest.raises(InvalidInput, match="result"):
                read(encoded)
    assert ran == [] and "unloaded" not in sys.modules


async def test_only_who_may_enter_a_run_gets_its_secrets(server, board, team):
    secrets = [Login(user="ann", password="hunter2"), reply("Hi", [], "hunter2")]
    async with team["a"].run("job") as run:
        await run.step("login", lambda: secrets)
        await run.action("create", lambda key: secrets)
        await run.finish()
    token = await board.create_token("watcher", role="viewer", boards=[board.name])
    async with connect(board.name, url=server.url, token=token.secret) as viewer:
        for reader in (viewer, team["b"], board):
            steps = await reader._call(ListSteps(run="job"))
            events = await take(reader.subscribe(after=0), 2)
            shown = repr([steps, await listed(reader.actions()), events])
            assert shown.count("'user': 'ann'") == 2 and "hunter2" not in shown
    with pytest.raises(Forbidden):
        await team["b"]._call(StartStep(run="job", name="login"))
    async with team["a"].run("job") as run:
        assert await run.step("login", never) == await run.action("create", never) == secrets


@pytest.mark.parametrize(
    "wrap",
    [
        SecretStr,
        str.encode,
        lambda text: PNG + text.encode() + b"\xff",
        lambda text: SecretBytes(PNG + text.encode()),
        lambda text: {(text, 1): {Paid(1)}},
        lambda text: np.array([text]),
        lambda text: reply("Hi", [], text),
    ],
)
async def test_forget_finds_a_subject_in_every_stored_form(board, wrap):
    async with board.run("job") as run:
        for name, address in (("hers", "Žofie@example.com"), ("other", "bo@example.com")):
            await run.step(name, returning(wrap(address)))
            await run.action(name, lambda key, address=address: wrap(address))
    for subject in ("žofie@example.com", "pydantic.types"):
        await board.forget(subject=subject, wait=False)
    assert (await board.forget(subject="žofie@example.com", dry_run=True)).runs == 0
    async with board.run("job") as run:
        for call in (run.step, run.action):
            assert spelled(await call("other", never)) == spelled(wrap("bo@example.com"))
            with pytest.raises(WrongState, match="erased"):
                await call("hers", never)


async def test_signals_and_records_are_json_that_has_lost_nothing(board):
    login = Login(user="ann", password="hunter2")
    value = {"n": np.int64(7), "box": Box[Message](item=Reply(calls=[1]))}
    as_json = {"n": 7, "box": {"item": {"Content": None, "calls": [1]}}}
    async with board.run("job") as run:
        await board.signal("job", "go", value)
        await run.records.add([value], id=lambda _: "a")
        (record,) = await listed(run.records.pending("stage"))
        assert await run.wait("go") == record.data == as_json
        for call in (
            lambda: board.signal("job", "go", [login]),
            lambda: run.records.add([login], id="user"),
            lambda: record.done(result=login),
            lambda: run.checkpoint(state={"key": login.password}),
        ):
            with pytest.raises(InvalidInput, match="holds a secret"):
                await call()


SDK_MESSAGES = """
import anthropic, openai
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from pydantic import BaseModel

class Answer(BaseModel):
    city: str

def langchain() -> list[BaseMessage]:
    call = {"name": "search", "args": {"q": "tea"}, "id": "c1"}
    usage = {"input_tokens": 1, "output_tokens": 2, "total_tokens": 3}
    answer = AIMessage("", tool_calls=[call], usage_metadata=usage)
    return [HumanMessage("Hi"), answer, ToolMessage("ok", tool_call_id="c1", artifact=b"\\x89PNG")]

def replying(sdk, client, body):
    http = sdk._base_client.httpx2
    transport = http.MockTransport(lambda _: http.Response(200, json=body, headers=HEADERS))
    return client(api_key="none", http_client=http.Client(transport=transport))

HEADERS = {"request-id": "r1", "x-request-id": "r1"}
CALL = {"id": "c1", "type": "function", "function": {"name": "search", "arguments": "{}"}}
SAID = {"role": "assistant", "content": '{"city": "Brno"}', "tool_calls": [CALL], "new": [1]}
CHAT = {"id": "a", "choices": [{"index": 0, "finish_reason": "tool_calls", "message": SAID}]}
OUTPUT = [
    {"type": "reasoning", "id": "rs", "summary": []},
    {"type": "function_call", "call_id": "c1", "name": "search", "arguments": "{}"},
]
BLOCKS = [
    {"type": "thinking", "thinking": "Hm.", "signature": "s"},
    {"type": "tool_use", "id": "c1", "name": "search", "input": {"q": "tea"}},
]
chat = lambda: replying(openai, openai.OpenAI, CHAT).chat.completions
FUNCTIONS = [
    langchain,
    lambda: chat().create(model="m", messages=[]),
    lambda: chat().parse(model="m", messages=[], response_format=Answer),
    lambda: replying(openai, openai.OpenAI, {"output": OUTPUT}).responses.create(model="m"),
    lambda: replying(anthropic, anthropic.Anthropic, {"content": BLOCKS}).messages.create(
        model="m", messages=[], max_tokens=9
    ),
]
"""
RESUME = """
import json, sys
from blackboard.client.runs.results import Encoded, ResultCodec
from tests.client.runs.test_results import spelled

pairs = zip(FUNCTIONS, json.load(sys.stdin))
print(json.dumps([spelled(ResultCodec(f).decode(Encoded(*stored))) for f, stored in pairs]))
"""


def test_the_sdks_own_messages_come_back_in_a_process_that_never_called_a_model():
    for library in ("anthropic", "langchain_core", "openai"):
        pytest.importorskip(library)
    exec(SDK_MESSAGES, program := {"__name__": "__main__"})
    values = [function() for function in program["FUNCTIONS"]]
    resumed = subprocess.run(
        [sys.executable, "-c", SDK_MESSAGES + RESUME],
        input=json.dumps([stored(value) for value in values]),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    assert json.loads(resumed.stdout) == list(map(spelled, values))
