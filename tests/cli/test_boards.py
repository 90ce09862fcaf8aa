async def test_a_board_is_deleted_only_after_confirmation(shell, board):
    await board.observe("s", "a", "v")
    shell("settle")
    assert "--yes" in shell.error("delete")
    assert "no board" in shell.error("delete", "--board", "misspelt", "--yes")
    assert board.name in shell("boards")
    shell("delete", "--yes")
    assert board.name not in [summary["name"] for summary in shell.json("boards")]
