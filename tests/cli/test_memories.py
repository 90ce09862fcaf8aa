import json

RUNBOOK = "# Checkout\n\nOwned by Zoë.\n\n## Restart\n\nDrain the pool first.\n"


async def test_a_text_is_remembered_recalled_and_forgotten(shell):
    (kept,) = shell.json(
        "remember", "Run by Ines Okafor \x1b[31m", "--title", "Ledger", "--key", "k"
    )
    shell("remember", "On call on Mondays.", "--title", "Ines Okafor")
    shown = shell("recall", "who", "runs", "the", "ledger")
    assert "via Ledger -> Ines Okafor" in shown
    assert "Run by Ines Okafor \\x1b[31m" in shown
    assert shell("forget", kept["id"]) == "Forgot 1 memory and 0 observations.\n"
    assert shell.json("recall", "ledger") == []


async def test_passages_cite_their_lines_and_follow_their_file(shell, tmp_path):
    file = tmp_path / "runbook.md"
    file.write_text(RUNBOOK, encoding="utf-16", newline="\r\n")
    assert shell("remember", "runbook.md", cwd=tmp_path) == "Remembered 2 memories.\n"
    hit = shell.json("recall", "how to restart checkout")[0]
    assert (hit["text"], hit["evidence"]) == ("Drain the pool first.", ["runbook.md:7"])
    file.write_text(RUNBOOK.partition("##")[0])
    printed = shell("remember", ".", cwd=tmp_path)
    assert (
        printed == "Remembered 0 memories; 1 unchanged; forgot 1 that the files no longer have.\n"
    )
    assert [memory["text"] for memory in shell.json("memories")] == ["Owned by Zoë."]


async def test_a_bad_line_is_named_and_nothing_is_written(shell, tmp_path):
    file = tmp_path / "notes.jsonl"
    good = json.dumps({"text": "fine", "key": "k", "kind": "episodic"})
    for bad, printed in (
        ('{"text": ', "line 3: it"),
        ('{"txet": "x"}', "line 3: text is required"),
    ):
        file.write_text(f"{good}\n\n{bad}\n")
        assert printed in shell.error("remember", file)
    assert "cannot be read" in shell.error("remember", tmp_path / "missing.md")
    (kept,) = shell.json("remember", "-", input=good)
    assert (kept["seq"], kept["kind"], kept["evidence"]) == (1, "episodic", ["standard input:1"])


async def test_a_reused_or_emptied_file_loses_no_memory(shell, tmp_path):
    rows, notes = tmp_path / "today.jsonl", tmp_path / "notes.txt"
    for day, note in (("monday", "kept"), ("tuesday", "")):
        rows.write_text(2 * (json.dumps({"text": day, "kind": "Episodic"}) + "\n"))
        notes.write_text(note)
        shell("remember", rows, notes)
    texts = [memory["text"] for memory in shell.json("memories")]
    assert texts == ["monday", "monday", "kept", "tuesday", "tuesday"]
