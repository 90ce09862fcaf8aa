import pytest

ANSWERS = """source,subject,value,confidence,note
a,agreed,dns,0.9,Lookups time out
b,agreed,DNS,0.9,
c,agreed,dns,0.9,
d,agreed,dns,0.9,
e,disputed,disk,0.8,
f,disputed,[red]cpu,0.6,
"""


@pytest.fixture
def shell(shell):
    shell("import", "-", input=ANSWERS)
    return shell


async def test_findings_include_an_import_by_the_time_it_returns(shell):
    best = {found["subject"]: found for found in shell.json("findings", "--best")}
    assert {subject: (found["value"], found["status"]) for subject, found in best.items()} == {
        "agreed": ("dns", "promoted"),
        "disputed": ("disk", "candidate"),
    }
    header, *rows = shell("findings", "--status", "candidate", "--subject", "dis*").splitlines()
    assert header.split()[:3] == ["SUBJECT", "ATTRIBUTE", "VALUE"]
    assert [row.split()[2] for row in rows] == ["disk", "[red]cpu"]
    assert [source["name"] for source in shell.json("sources")] == list("abcdef")


async def test_a_topic_shows_its_observations_and_the_reason_for_its_status(shell, board):
    shown = shell("topic", "agreed")
    assert (await board.topic("agreed", "value")).why in shown
    assert "a says so (90%): Lookups time out" in shown
    (earlier,) = shell.json("topic", "agreed", "value", "--at", 1)
    assert (earlier["promoted"], earlier["findings"][0]["voices"]) == ([], 1)


async def test_get_gives_only_a_promoted_value(shell):
    assert shell("get", "agreed") == "dns\n"
    assert "Sources disagree" in shell.error("get", "disputed")
    (row,) = shell("conflicts").splitlines()[1:]
    assert row.startswith("disputed")
    assert "1 voice) vs [red]cpu (" in row


async def test_context_prints_the_board_for_a_prompt(shell):
    text = shell("context", "500", "--blind", "nothing")
    assert text.index("## Conflicts") < text.index('"dns" (4 voices')
    assert len(shell.json("context", "--subject", "dis*")[0]["citations"]) == 1
