from tests.cli.shell import Shell
from tests.topics import findings_summary
from tests.waits import eventually, listed

HEADER = "source,subject,value\n"


def rows(count):
    return HEADER + "".join(f"s{n % 7},q{n // 7},v{n % 3}\n" for n in range(count))


async def test_rows_become_their_sources_observations(shell, board, tmp_path):
    file = tmp_path / "answers.csv"
    file.write_bytes(
        "Answers\n\nSource;Subject;Value;Confidence\nJosé;q1;007;0,8\n".encode("utf-16")
    )
    assert shell("import", file) == "Imported 1 observation.\n"
    (added,) = await listed(board.observations())
    assert (added.source, added.namespace, added.attribute) == ("José", "import", "value")
    assert (added.value, added.confidence) == ("007", 0.8)
    assert (await board.summary()).behind == 0


async def test_a_bad_last_row_writes_nothing(shell, board):
    assert "line 1202: it has no value" in shell.error("import", "-", input=rows(1200) + "a,q\n")
    assert await listed(board.observations()) == []


async def test_a_dry_run_writes_nothing(shell, board):
    assert shell("import", "-", "--dry-run", input=rows(3)) == "3 rows can be imported.\n"
    assert await listed(board.observations()) == []


async def test_a_file_imported_again_or_grown_adds_nothing_twice(shell):
    assert shell.json("import", "-", input=rows(600)) == [{"added": 600, "skipped": 0}]
    assert shell.json("import", "-", input=rows(600)) == [{"added": 0, "skipped": 600}]
    assert shell.json("import", "-", input=rows(610)) == [{"added": 10, "skipped": 600}]


async def test_a_later_file_can_return_to_an_earlier_value(shell, board):
    for day, value in enumerate(["up", "down", "up"]):
        shell("import", "-", input=f"{HEADER}probe,site,{value}\nclock,day,{day}\n")
    stored = await listed(board.observations(source="probe"))
    assert [observation.value for observation in stored] == ["up", "down", "up"]


async def test_an_interrupted_import_continues_where_it_stopped(start_daemon, tmp_path):
    daemon = start_daemon(config="[limits]\nwrites_per_second = 200")
    (tmp_path / "rows.csv").write_text(rows(800))
    with Shell(daemon.env) as shell:
        async with daemon.connect("default") as board:
            importing = shell.start("import", tmp_path / "rows.csv")
            await eventually(lambda: listed(board.observations()))
            importing.kill()
            (outcome,) = shell.json("import", tmp_path / "rows.csv")
            stored = await listed(board.observations())
    assert outcome["skipped"] > 0
    assert [f"{o.source},{o.subject},{o.value}" for o in stored] == rows(800).split()[1:]


async def test_only_an_admin_names_other_sources(shell, board):
    token = await board.create_token("someone", boards=[board.name])
    assert "Forbidden" in shell.error("import", "-", "--token", token.secret, input=rows(1))


async def test_cells_count_as_the_choices_that_they_spell_and_other_rows_are_reported(shell, board):
    await board.set_policy("grade", choices=[0, 1, 2.5])
    await board.set_policy("passed", choices=[True, False])
    cells = ["a;q;grade;1", "b;q;grade;1,0", "c;q;grade;7", "a;q;passed;TRUE", "a;q;code;1"]
    file = "\n".join(["source;subject;attribute;value", *cells])
    said = shell("import", "-", input=file)
    assert "1 row is rejected" in said and 'grade = "7"' in said
    values = [observation.value async for observation in board.observations()]
    assert repr(values) == "[1, 1, '7', True, '1']"
    assert await findings_summary(board, "q", "passed") == [(True, "candidate", 1)]
    await board.remove_policy("passed")
    assert shell.json("import", "-", input=file) == [{"added": 0, "skipped": 5, "rejected": 1}]


async def test_a_schema_types_the_cells_and_a_misfit_writes_nothing(shell, board):
    await board.set_policy("value", schema={"type": "integer", "minimum": 0})
    good = HEADER + "".join(f"a,q{n},{n}\n" for n in range(600))
    error = shell.error("import", "-", input=good + "a,last,-1\n")
    assert "line 602: value does not fit" in error and "minimum" in error
    assert await listed(board.observations()) == []
    shell("import", "-", input=good)
    assert [each.value for each in await listed(board.observations())] == list(range(600))


async def test_rows_may_have_a_question_or_items(shell, board):
    shell("import", "-", input='source,subject,items,question\na,s,"[""x"", 2]",Which?\nb,s,[],\n')
    stored = [(o.kind, o.value, o.question) for o in await listed(board.observations())]
    assert stored == [("set", ["x", 2], "Which?"), ("set", [], None)]
    row = '{"source": "a", "subject": "s", '
    assert "JSON array" in shell.error("import", "-", input=row + '"items": "x"}')
    assert "both" in shell.error("import", "-", input=row + '"items": [], "value": 1}')


async def test_rows_without_a_value_are_left_out_on_request_and_counted(shell, board):
    text = HEADER + "a,q1,0\nb,q1,\nc,q1\n"
    assert "--skip-empty" in shell.error("import", "-", input=text)
    said = shell("import", "-", "--skip-empty", input=text)
    assert said == "Imported 1 observation. Left out 2 rows with no value.\n"
    shell("import", "-", "--wide", input="subject,a,b\nq1,0,1\n")
    found = await listed(board.observations())
    assert [(each.source, each.value) for each in found] == [("a", "0"), ("b", "1")]
