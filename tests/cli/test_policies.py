from tests.topics import import_rows


async def test_a_policy_is_set_listed_and_removed(shell):
    shell("policy", "set", "status*", "--half-life", "15m", "--choice", "up", "--requires", "sre")
    (policy,) = shell.json("policy")
    assert (policy["half_life"], policy["choices"], policy["requires"]) == (900, ["up"], ["sre"])
    shell("policy", "remove", "status*")
    assert shell.json("policy", "list") == []


async def test_a_policy_takes_match_rules_and_a_quorum(shell):
    shell("policy", "set", "a", "--match", '{"line": 2}', "--quorum", "3", "--within", "1m")
    shell("policy", "set", "b", "--match", "number", "--tolerance", "1%", "--abstain", "unknown")
    shell("policy", "set", "c", "--tolerance", ".5", "--judge", "j", "--question", "Why?")
    a, b, c = shell.json("policy")
    assert (a["match"], a["quorum"], a["within"]) == ({"line": 2}, 3, 60)
    assert (b["match"], b["tolerance"], b["abstain"]) == ("number", "1%", ["unknown"])
    assert (c["tolerance"], c["judges"], c["question"]) == (0.5, ["j"], "Why?")


async def test_status_names_an_attribute_that_needs_a_match_rule(shell, board):
    wordings = ["The disk is full.", "the disk is full!", "Full disk"]
    await import_rows(board, [(f"s{n}", t, v) for t in "xy" for n, v in enumerate(wordings)])
    await board.settle()
    (problem,) = shell.json("status")[0]["problems"]
    assert "blackboard policy set cause --match" in problem
