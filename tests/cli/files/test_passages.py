from hypothesis import given, settings
from hypothesis import strategies as st

from blackboard.cli.files.passages import Passage, passages

RUNBOOK = """\
# Checkout #

Owned by payments.

## Restart

Drain first.

```sh
# not a heading

restart --all
```

C#
--
## Last
"""


def test_a_passage_knows_its_headings_and_lines():
    restart = "Drain first.\n\n```sh\n# not a heading\n\nrestart --all\n```"
    assert list(passages(RUNBOOK, markdown=True)) == [
        Passage("Owned by payments.", 3, 3, ("Checkout",)),
        Passage(restart, 7, 13, ("Checkout", "Restart")),
        Passage("C#", 15, 15, ("Checkout", "C#")),
        Passage("Last", 17, 17, ("Checkout", "Last")),
    ]


def test_a_long_paragraph_is_cut_between_sentences():
    found = list(passages("One two three. " * 10, markdown=False, size=40))
    assert [passage.text for passage in found] == ["One two three. One two three."] * 5


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("ab .\n\f#`", max_size=200))
def test_plain_text_loses_nothing_and_cites_the_right_lines(text):
    found = list(passages(text, markdown=False, size=20))
    assert "".join("".join(p.text for p in found).split()) == "".join(text.split())
    for passage in found:
        cited = "".join(text.split("\n")[passage.first_line - 1 : passage.last_line])
        assert "".join(passage.text.split()) in "".join(cited.split())
        assert len(passage.text) <= 20
