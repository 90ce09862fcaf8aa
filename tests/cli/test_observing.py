import json
import os
import signal
from urllib.request import ProxyHandler, build_opener

from tests.cli.shell import Shell
from tests.waiting import listed


async def test_observe_passes_on_every_field(shell, board):
    cited = await board.observe("other", "a", 1)
    said = shell(
        *("observe", "checkout", "code", "007", "--name", "probe", "--confidence", "80%"),
        *("--note", "why", "--evidence", "u1", "--evidence", "u2", "--origin", "log"),
        *("--cites", cited.id, "--refutes", "--ttl", "2d", "--namespace", "probe/x"),
        *("--observed-at", "2020-01-02T03:04:05Z"),
    )
    (made,) = await listed(board.observations(subject="checkout"))
    assert said == f"{made.id}\n"
    assert (made.source, made.namespace, made.value) == ("probe", "probe/x", "007")
    assert (made.confidence, made.note, made.evidence) == (0.8, "why", ["u1", "u2"])
    assert (made.origin, made.cites, made.refutes, made.ttl) == ("log", [cited.id], True, 172_800)
    assert made.observed_at.isoformat() == "2020-01-02T03:04:05+00:00"


async def test_a_typed_value_comes_back_exactly(shell):
    value = [2**64, 2**53 + 1, 0.1 + 0.2, [], {}, "", None, "\0🙂"]
    shell("observe", "s", "a", json.dumps(value), "--typed")
    assert [said["value"] for said in shell.json("observations")] == [value]
    assert "NaN" in shell.refusal("observe", "s", "a", "NaN", "--typed")


async def test_a_retracted_observation_is_listed_only_when_asked_for(shell, team):
    kept = await team["a"].observe("s", "cause", "dns", confidence=0.8)
    gone = await team["b"].observe("s", "cause", "disk\x1b[2J", refutes=True)
    assert shell.refusal("retract", gone.id, "--name", "a").startswith("Forbidden: ")
    shell("retract", gone.id)
    assert [said["id"] for said in shell.json("observations")] == [kept.id]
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


async def test_watch_prints_events_as_they_happen_and_resumes_by_cursor(shell, team):
    watching = shell.start("watch", "observation.*", "--subject", "in/*")
    assert "Watching" in watching.stderr.readline()
    await team["a"].observe("out/1", "cause", "no")
    await team["a"].observe("in/1", "cause", "dns", confidence=0.8)
    assert watching.stdout.readline().endswith("in/1 cause = dns (80%) by a\n")
    watching.send_signal(signal.SIGINT)
    assert (watching.wait(), watching.stderr.read()) == (130, "")
    (first,) = shell.json("watch", "--after", 0, "--count", 1)
    (second,) = shell.json("watch", "--after", first["cursor"], "--count", 1)
    assert (first["value"], second["value"]) == ("no", "dns")


async def test_a_token_is_printed_alone_and_works_until_it_is_revoked(shell, board):
    name = f"probe-{board.name}"
    (secret,) = shell("token", "create", name, "--write", "team", "--group", "g").splitlines()
    (made,) = shell.json("observe", "s", "a", "v", "--namespace", "team", "--token", secret)
    assert made["source"] == name
    assert "Forbidden" in shell.refusal("observations", "--board", "other", "--token", secret)
    table = shell("token", "list")
    assert name in table
    assert secret not in table
    shell("token", "revoke", name)
    assert shell.refusal("observations", "--token", secret).startswith("Unauthorized: ")


async def test_a_board_is_deleted_only_on_a_clear_word(shell, board):
    await board.observe("s", "a", "v")
    shell("settle")
    assert "--yes" in shell.refusal("delete")
    assert "no board" in shell.refusal("delete", "--board", "misspelt", "--yes")
    assert board.name in shell("boards")
    shell("delete", "--yes")
    assert board.name not in [summary["name"] for summary in shell.json("boards")]


def test_serve_is_found_by_its_data_folder_and_stops_on_ctrl_c(tmp_path):
    data = tmp_path / "my data"
    with Shell(dict(os.environ)) as shell:
        assert "blackboard serve" in shell.refusal("observations", "--data", data)
        serving = shell.start("serve", "--data", data, "--port", 0)
        url = serving.stdout.readline().split()[-1]
        with build_opener(ProxyHandler({})).open(f"{url}/healthz") as answer:
            assert answer.status == 200
        shell("observe", "s", "a", "v", "--data", data)
        assert "is using the data folder" in shell.refusal("serve", "--data", data, "--port", 0)
        serving.send_signal(signal.SIGINT)
        assert serving.wait() == 0
        assert not (data / "redis.pid").exists()


async def test_client_commands_work_beside_a_users_own_controller_module(shell, tmp_path):
    for name in ("controller", "namespaces"):
        (tmp_path / f"{name}.py").write_text("raise RuntimeError('the user’s own')")
    shell("import", "-", input="source,subject,value\na,s,v\n", cwd=tmp_path)
    assert len(shell.json("observations", cwd=tmp_path)) == 1
