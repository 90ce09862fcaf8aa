from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from blackboard.model.reports import ActionCounts, build_report, csv_row

STAGES = {"qualify": {}, "send": {"qualify": ["qualified"]}}
HISTORIES = [
    {},
    {"qualify": None},
    {"qualify": "rejected"},
    {"qualify": "qualified"},
    {"qualify": "qualified", "send": None},
    {"qualify": "qualified", "send": "sent"},
]


@given(st.lists(st.integers(0, 500), min_size=6, max_size=6))
def test_every_record_is_counted_once_at_each_level(counts):
    fresh, broken, rejected, due, bounced, sent = counts
    histories = Counter({frozenset(c.items()): n for c, n in zip(HISTORIES, counts, strict=True)})
    report = build_report("job", "open", STAGES, histories, ActionCounts())
    assert (report.records, report.remaining) == (sum(counts), fresh + due)
    assert (report.processed, report.failed) == (
        broken + rejected + bounced + sent,
        broken + bounced,
    )
    assert [stage.entered for stage in report.stages] == [sum(counts), due + bounced + sent]


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers():
    cells = ["=1", "+1", "-1", "@a", " =1", "\t=1", -1, "a=1", None]
    assert csv_row(cells) == "'=1,'+1,'-1,'@a,' =1,'\t=1,-1,a=1,\r\n"
