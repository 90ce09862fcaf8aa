async def test_a_run_is_granted_and_revoked(team, shell):
    async with team["a"].run("job"):
        pass
    assert "belongs to a, and is shared with b, c." in shell("runs", "grant", "job", "b", "c")
    assert shell.json("runs", "grant", "job", "c", "--revoke")[0]["members"] == ["b"]
    async with team["b"].run("job") as run:
        assert run.resumed
