"""`ruling`, `merge` and `ask` on the command line."""

from tests.topics import import_rows


async def test_an_operator_merges_rules_and_withdraws(shell, board):
    await import_rows(board, [("a", "x", "dns"), ("b", "x", "resolver")], confidence=0.8)
    assert shell("merge", "x", "cause", "dns", "resolver").startswith('"dns" is promoted')
    assert "--reason" in shell.error("ruling", "x", "cause", "disk")
    assert 'ruled "disk": It was full.' in shell(
        "ruling", "x", "cause", "disk", "--reason", "It was full"
    )
    (topic,) = shell.json("ruling", "x", "cause", "--withdraw")
    assert [finding["value"] for finding in topic["promoted"]] == ["dns"]
    assert shell("unmerge", "x", "cause").startswith("Sources disagree")
    assert shell.json("ask", "x", "cause", "--timeout", "5s")[0]["contested"]
