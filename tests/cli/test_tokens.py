async def test_a_token_is_printed_alone_and_works_until_it_is_revoked(shell, board):
    name = f"probe-{board.name}"
    (secret,) = shell("token", "create", name, "--write", "team", "--group", "g").splitlines()
    (added,) = shell.json("observe", "s", "a", "v", "--namespace", "team", "--token", secret)
    assert added["source"] == name
    assert "Forbidden" in shell.error("observations", "--board", "other", "--token", secret)
    table = shell("token", "list")
    assert name in table
    assert secret not in table
    shell("token", "revoke", name)
    assert shell.error("observations", "--token", secret).startswith("Unauthorized: ")
