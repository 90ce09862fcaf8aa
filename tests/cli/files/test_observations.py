import json
import tracemalloc
from zoneinfo import ZoneInfo

import pytest

from blackboard.cli.files.observations import ImportOptions, checked_file
from blackboard.model.errors import InvalidInput
from blackboard.model.limits import Limits

CLEAN = "source,subject,value,confidence\nJosé,order 1,007,0.8\nb,q2,a b,\n"
EXPECTED = [
    {"source": "José", "subject": "order 1", "value": "007", "confidence": 0.8},
    {"source": "b", "subject": "q2", "value": "a b"},
]
JSON_LINES = "".join(json.dumps(row) + "\n" for row in EXPECTED)


@pytest.fixture
def read(tmp_path):
    def read(text, limits=None, **options):
        (tmp_path / "file").write_bytes(text if isinstance(text, bytes) else text.encode())
        with checked_file(
            tmp_path / "file", ImportOptions(**options), limits or Limits()
        ) as checked:
            return [row for batch in checked.batches() for row in batch]

    return read


def content(rows):
    ignored = {"mark", "renewable", "attribute"}
    return [{key: row[key] for key in row.keys() - ignored} for row in rows]


VARIANTS = {
    "semicolons": CLEAN.replace(",", ";").replace("0.8", "0,8"),
    "tabs in UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "percent": CLEAN.replace("0.8", "80 %"),
    "percent in the header": CLEAN.replace("0.8", "80").replace("confidence", "Confidence (%)"),
    "title": "\ufeffsep=,\nEach source, subject and value\n,,,\n\n" + CLEAN,
    "header case": CLEAN.replace("source,subject", " SOURCE ,Subject"),
    "blank rows": CLEAN.replace("\n", "\n,,,\n \n"),
    "padding": CLEAN.replace("007", '"007" ').replace(",", ", "),
    "empty margins": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "kept zeros": CLEAN.replace("007", '="007"'),
    "hard spaces": CLEAN.replace("order 1", "order\xa01"),
    "not given": CLEAN.replace("a b,", "a b,N/A"),
    "short row": CLEAN.replace("a b,", "a b"),
    "joined files": CLEAN.replace("b,q2", "\ufeffsource,subject,value,confidence\nb,q2"),
    "comments": CLEAN.replace("b,q2", "# second, and last\nb,q2"),
    "markdown": "```\n|source|subject|value|confidence|\n|---|:---|---|---|\n"
    "| José | order 1 | 007 | 0.8 |\n| b | q2 | a b | |\n```\n",
    "JSON Lines": "\n" + JSON_LINES.replace('"source"', '"Source"').replace("0.8", '"80%"'),
    "JSON array": json.dumps(EXPECTED),
    "indented array": json.dumps(EXPECTED, indent=2),
    "indented objects": "".join(json.dumps(row, indent=2) + "\n" for row in EXPECTED),
}


@pytest.mark.parametrize("form", VARIANTS)
def test_a_file_reads_the_same_with_the_same_dedup_keys_however_it_was_saved(read, form):
    assert content(read(CLEAN)) == EXPECTED
    assert read(VARIANTS[form]) == read(CLEAN)


def test_every_field_is_read(read):
    (row,) = read(
        "Source,Subject,Attribute,Value,Note,Evidence,Origin,Cites,Refutes,Observed At,TTL\n"
        'a,s,cause,1.0,"two\r\nlines, ""quoted""","u1\nu2",N/A,obs-1; obs-2,YES,'
        "2026-03-14 10:05+02:00,1h 30m\n"
    )
    assert row["attribute"] == "cause"
    assert content([row])[0] == {
        "source": "a",
        "subject": "s",
        "value": "1.0",
        "note": 'two\nlines, "quoted"',
        "evidence": ["u1", "u2"],
        "origin": "N/A",
        "cites": ["obs-1", "obs-2"],
        "refutes": True,
        "observed_at": "2026-03-14T08:05:00Z",
        "ttl": 5400,
    }


@pytest.mark.parametrize(
    "value", [2**64, 2**53 + 1, 0.1 + 0.2, [], {}, "", None, False, "a\0}{🙂\u2028", {"a": {}}]
)
def test_a_json_value_stays_exactly_itself(read, value):
    row = {"source": 7, "subject": "s", "value": value}
    for text in (json.dumps(row, ensure_ascii=False), json.dumps([row], indent=1)):
        assert repr(content(read(text))[0]["value"]) == repr(value)


def test_a_time_without_a_zone_is_utc_unless_told_otherwise(read, capsys):
    text = "source,subject,value,observed_at\na,s,v,2026-07-01 12:00\n"
    assert read(text, zone=ZoneInfo("Europe/Berlin"))[0]["observed_at"] == "2026-07-01T10:00:00Z"
    assert capsys.readouterr().err == ""
    assert read(text)[0]["observed_at"] == "2026-07-01T12:00:00Z"
    assert "--timezone" in capsys.readouterr().err


def test_a_quote_in_a_tab_separated_cell_is_a_character(read):
    assert read('source\tsubject\tvalue\na\ts\t"Big" disk\n')[0]["value"] == '"Big" disk'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + 'a,s,"two\nlines",1\na,s,v,high\n', 'line 6: confidence "high" is not a number'),
        (CLEAN + "a,s,v,80\n", "line 4: .* write 80%"),
        (CLEAN + "a,s,v,0,8\n", "line 4: it has more cells than the header's 4"),
        (CLEAN + "a,s,,1\n", "line 4: it has no value"),
        (CLEAN + "Total\n", "line 4: it has no subject"),
        (CLEAN + 'a,s,"open,1\nb,s,v,1\n', "line 4: a quote is not closed"),
        (CLEAN + f"{'a' * 256},s,v\n", "line 4: source is 256 characters long"),
        (CLEAN + f"a,s,{'v' * 2**21}\n", "line 4: value takes .*value_bytes"),
        ("source,subject,value,Value\n", 'line 1: the column "value" is there twice'),
        ("Title\nsource;subject;answer\n", "no header with “value”; line 2 has"),
        ("source,subject,value,observed_at\na,s,v,01/02/2026\n", "line 2: .*--dates day-first"),
        (" \n", "is empty"),
        (JSON_LINES + '{"source": "a", "subj\n' + JSON_LINES, "file, line 3: it is not JSON"),
        (JSON_LINES + '{"source":"a","subject":"s","value":NaN}', "line 3: it holds NaN"),
        (JSON_LINES + '{"source":"a","subject":"s","value":1e999}', "line 3: value holds inf"),
        (JSON_LINES + '{"source":"a","subject":"s","value":"\\ud800"}', "line 3: .*surrogate"),
        (JSON_LINES + '{"value":1,"value":2}', 'line 3: it has the key "value" twice'),
        (JSON_LINES + '{"value":' + "[" * 10_000 + "]" * 10_000 + "}", "line 3: .*too deeply"),
        (JSON_LINES + "7\n", "line 3: it is not a JSON object"),
    ],
    ids=lambda given: given[-30:],
)
def test_a_bad_row_is_named_by_line(read, text, message):
    with pytest.raises(InvalidInput, match=message):
        read(text)


def test_many_bad_rows_are_counted_and_the_first_are_named(read):
    with pytest.raises(InvalidInput, match=r"(?s)25 bad rows.*line 4:.*line 13:.*and 15 more"):
        read(CLEAN + "a,s\n" * 25)


def test_other_headings_can_be_mapped_and_the_rest_are_reported(read, capsys):
    rows = read(
        "task,answer,confidance\nq1,yes,1\n",
        columns={"subject": "Task", "value": "answer"},
        defaults={"source": "me", "attribute": "label"},
    )
    assert content(rows) == [{"source": "me", "subject": "q1", "value": "yes"}]
    assert rows[0]["attribute"] == "label"
    assert '"confidance" (did you mean "confidence"?)' in capsys.readouterr().err


def test_dedup_keys_survive_new_rows_and_tell_equal_rows_apart(read):
    header = "source,subject,value\n"
    before = read(header + "a,s,up\na,s,down\na,s,up\n")
    after = read(header + "b,s,up\na,s,up\na,s,down\na,s,up\nc,s,up\n")
    assert len({row["mark"] for row in after}) == 5
    assert after[1:4] == before
    assert [row["renewable"] for row in before] == [False, False, True]


def test_a_large_file_is_read_in_bounded_memory_and_bounded_requests(tmp_path):
    with (tmp_path / "file").open("w") as file:
        file.write("source,subject,value\n")
        file.writelines(f"a,s{number},{'v' * 20_000}\n" for number in range(2000))
    tracemalloc.start()
    try:
        with checked_file(tmp_path / "file", ImportOptions(), Limits()) as checked:
            sizes = [len(batch) for batch in checked.batches()]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert sum(sizes) == 2000
    assert peak < (tmp_path / "file").stat().st_size / 4


def test_a_full_row_that_starts_like_a_comment_is_read(read):
    rows = read("source,subject,value,note\n# 1 fan,q1,A\n# checked, twice\n")
    assert content(rows) == [{"source": "# 1 fan", "subject": "q1", "value": "A"}]


@pytest.mark.parametrize(("encoding", "value"), [("cp1250", "Děčín řeka"), ("cp1253", "Αθήνα")])
def test_one_cell_in_an_older_code_page_is_read(read, capsys, encoding, value):
    assert read(f"source,subject,value\na,q1,{value}\n".encode(encoding))[0]["value"] == value
    assert "reading it as" in capsys.readouterr().err


@pytest.mark.parametrize(
    "text",
    [
        "Labels\nItem;Text;Ann;Bo (2);Note\nq1;Is it?;A;B;hard\nq2;And?;;C\n",
        '{"item": "q1", "text": "Is it?", "Ann": "A", "Bo (2)": "B", "note": "hard"}\n'
        '{"item": "q2", "Ann": null, "Bo (2)": "C"}',
    ],
)
def test_a_wide_table_reads_as_its_long_form(read, text):
    long = "source,subject,value,note\nAnn,q1,A,hard\nBo (2),q1,B,hard\nBo (2),q2,C\n"
    assert read(text, wide=True, columns={"subject": "item"}, skipped_columns=["text"]) == read(
        long
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("subject,ann,ann\n", '"ann" is there twice'),
        (CLEAN, "leave out --wide"),
        ("subject,note\nq1,x\n", "no column for a source"),
        ("subject\nq1\n", "no column for a source"),
        ("item,ann\nq1,x\n", "--column subject=item"),
        ("subject,ann\n,x\n", "line 2: it has no subject"),
    ],
)
def test_a_table_that_is_not_wide_is_explained(read, text, message):
    with pytest.raises(InvalidInput, match=message):
        read(text, wide=True)
