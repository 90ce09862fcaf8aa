import json

from tests.waits import listed


async def test_observe_passes_on_every_field(shell, board):
    cited = await board.observe("other", "a", 1)
    printed = shell(
        *("observe", "checkout", "code", "007", "--name", "probe", "--confidence", "80%"),
        *("--note", "why", "--evidence", "u1", "--evidence", "u2", "--origin", "log"),
        *("--cites", cited.id, "--refutes", "--ttl", "2d", "--namespace", "probe/x"),
        *("--observed-at", "2020-01-02T03:04:05Z"),
    )
    (added,) = await listed(board.observations(subject="checkout"))
    assert printed == f"{added.id}\n"
    assert (added.source, added.namespace, added.value) == ("probe", "probe/x", "007")
    assert (added.confidence, added.note, added.evidence) == (0.8, "why", ["u1", "u2"])
    assert (added.origin, added.cites, added.refutes, added.ttl) == (
        "log",
        [cited.id],
        True,
        172_800,
    )
    assert added.observed_at.isoformat() == "2020-01-02T03:04:05+00:00"


async def test_a_typed_value_comes_back_exactly(shell):
    value = [2**64, 2**53 + 1, 0.1 + 0.2, [], {}, "", None, "\0🙂"]
    shell("observe", "s", "a", json.dumps(value), "--typed")
    assert [obs["value"] for obs in shell.json("observations")] == [value]
    assert "NaN" in shell.error("observe", "s", "a", "NaN", "--typed")


async def test_a_retracted_observation_is_listed_only_when_asked_for(shell, team):
    kept = await team["a"].observe("s", "cause", "dns", confidence=0.8)
    gone = await team["b"].observe("s", "cause", "disk\x1b[2J", refutes=True)
    assert shell.error("retract", gone.id, "--name", "a").startswith("Forbidden: ")
    shell("retract", gone.id)
    assert [obs["id"] for obs in shell.json("observations")] == [kept.id]
    assert len(shell.json("observations", "--at", gone.seq)) == 2
    header, first, second = shell("observations", "--ended").splitlines()
    assert header.split() == [
        "ID",
        "TIME",
        "SOURCE",
        "SUBJECT",
        "ATTRIBUTE",
        "VALUE",
        "CONFIDENCE",
        "ENDED",
    ]
    assert first.split()[3:] == ["a", "s", "cause", "dns", "80%"]
    assert second.split()[3:] == ["b", "s", "cause", "not", r"disk\x1b[2J", "retracted"]


async def test_client_commands_work_beside_a_users_own_controller_module(shell, tmp_path):
    for name in ("controller", "namespaces"):
        (tmp_path / f"{name}.py").write_text("raise RuntimeError('the user’s own')")
    shell("import", "-", input="source,subject,value\na,s,v\n", cwd=tmp_path)
    assert len(shell.json("observations", cwd=tmp_path)) == 1


async def test_the_id_that_topic_prints_is_a_premise(shell, board):
    await board.make_ruling("checkout", "cause", "dns", reason="r")
    id = shell("topic", "checkout", "cause").split()[-1]
    shell("observe", "checkout", "fix", "fail over", "--given", id)
    assert "fail over" in shell("dependants", id)
