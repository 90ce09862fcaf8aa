"""Lua finds an undeclared name only when its line runs, so these tests look at every script."""

import re
from pathlib import Path

import pytest

import namespaces
from namespaces.redis.scripts import Script

LUA = Path(namespaces.__file__).parent / "lua"
SCRIPTS = [
    Script(f"{path.parent.name}/{path.stem}")
    for path in sorted(LUA.glob("*/*.lua"))
    if path.parent.name not in ("lib", "replicas")
]

BUILT_IN = """
    and break do else elseif end false for function if in local nil not or repeat return then true
    until while ARGV KEYS cjson error ipairs math next pairs pcall redis select string table
    tonumber tostring type unpack
"""
COMMENT_OR_STRING = re.compile(r"""^#!.*|--.*|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""")
DECLARATION = re.compile(
    r"\bfunction ?([\w.]*\([^)]*)|\b(?:local|for) (?!function\b)(\w+(?:, \w+)*)"
)
TABLE_KEY = re.compile(r"([{,]\s*)\w+ = ")
VARIABLE = re.compile(r"(?<![\w.])[A-Za-z_]\w*")


def undeclared(source, keys):
    """The variables and board keys that a script uses and declares nowhere. Scopes are ignored."""
    code = COMMENT_OR_STRING.sub("", source)
    declared = re.findall(r"\w+", " ".join(map("".join, DECLARATION.findall(code))) + BUILT_IN)
    variables = set(VARIABLE.findall(TABLE_KEY.sub(r"\1", code))) - set(declared)
    return variables | set(re.findall(r"\bK\.(\w+)", code)) - set(keys)


def test_scripts_declare_every_variable_and_key_that_they_use():
    found = {script.name: undeclared(script.source, script.keys) for script in SCRIPTS}
    assert found and {name: names for name, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("line", "name"), [("set_timer('a', 'b', 0)", "set_timer"), ("local key = K.blobs", "blobs")]
)
def test_a_missing_include_or_key_is_found(line, name):
    script = Script("boards/create")
    assert undeclared(f"{script.source}\n{line}", script.keys) == {name}


async def test_redis_compiles_every_script(server):
    with server.redis() as client:
        assert [client.script_load(s.source) for s in SCRIPTS] == [s.sha for s in SCRIPTS]


def test_the_journal_knows_every_command_that_changes_a_hash_or_a_sorted_set():
    reads = re.compile(
        r"[HZ](M?GET|GETALL|M?SCORE|SCAN|(REV)?RAN\w+|\w*(COUNT|LEN)|CARD|EXISTS|KEYS|VALS)"
    )
    used = {
        command
        for path in LUA.rglob("*.lua")
        for command in re.findall(r"call(?:_chunked)?\('([HZ][A-Z]+)'", path.read_text())
    }
    journalled = set(re.findall(r"\b([HZ][A-Z]+) = ", (LUA / "lib/journal.lua").read_text()))
    assert "HSET" in used and {c for c in used if not reads.fullmatch(c)} <= journalled
    options = re.compile(r"'ZADD', [\w.]+, '(NX|XX|GT|LT|CH)'")
    assert [path.name for path in LUA.rglob("*.lua") if options.search(path.read_text())] == []
