async def test_a_policy_is_set_listed_and_removed(shell):
    shell("policy", "set", "status*", "--half-life", "15m", "--choice", "up", "--requires", "sre")
    (policy,) = shell.json("policy")
    assert (policy["half_life"], policy["choices"], policy["requires"]) == (900, ["up"], ["sre"])
    shell("policy", "remove", "status*")
    assert shell.json("policy", "list") == []
