"""`blackboard label`, `evaluate` and `audit`."""

from tests.topics import events_of, import_rows


async def test_a_bad_label_file_is_refused_by_line(shell, board):
    await import_rows(board, [("a", f"s{n}", "dns") for n in range(3)])
    await board.settle()
    label = ("label", "-", "--attribute", "cause")
    unknown = shell.error(*label, input="subject;value\ns0;dns\n\ns7;dns\n")
    assert 'line 4: Nobody has observed "cause" of "s7"' in unknown
    twice = shell.error(*label, input="subject,value,attribute\ns0,dns,\ns1,dns,\ns0,disk,Cause\n")
    assert "line 4" in twice
    assert "the first is on line 2. Nothing was labelled." in twice
    assert await events_of(board, "label.*") == []


async def test_an_audit_is_filled_in_labelled_and_scored(shell, board, tmp_path):
    await import_rows(board, [(source, f"s,{n}", "dns") for n in range(4) for source in "ab"])
    await board.settle()
    header, *rows = shell("audit", "cause", "--count", 4).splitlines()
    filled = "\n".join([header, *map("".join, zip(rows, ["dns"] * 3 + ["disk"], strict=True))])
    assert shell.json("label", "-", input=filled) == [{"labelled": 4, "audits": 4}]
    (scores,) = shell.json("evaluate", "-", "--plot", tmp_path / "plot.svg", input=filled)
    assert (scores["topics"], scores["right"], scores["majority"]) == (4, 0.75, 0.75)
    assert "75.0%" in (tmp_path / "plot.svg").read_text()
