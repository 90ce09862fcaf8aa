async def test_a_restore_says_what_waits_and_one_command_releases_it(shell, board, tmp_path):
    async with board.run("job") as run:
        await run.checkpoint(stage="send")
    await board.export(tmp_path / "file")
    assert "Unfinished work waits: 1 run." in shell("restore", tmp_path / "file", "--replace")
    assert shell.json("held") == [{"kind": "run", "id": "job", "agent": board.source}]
    assert shell("release") == "Released 1 run.\n"
