import os

from tests.cli.shell import Shell


def test_the_mailing_survives_its_crash_and_writes_to_nobody_twice():
    with Shell(os.environ | {"BLACKBOARD_EMBEDDINGS": "none", "PYTHONUNBUFFERED": "1"}) as shell:
        demo, transcript = shell.start("demo", "leads", "--port", "0"), ""
        while "code=" not in transcript:
            line = demo.stdout.readline()
            assert line, transcript + demo.stderr.read()
            transcript += line
    assert "/run?id=leads/autumn&code=" in transcript
    first = "100 records, 62 processed, 28 qualified, 20 approved, 18 sent, 2 failed, 38 remaining"
    second = (
        "100 processed, 46 qualified, 33 approved, 31 sent, 1 suppressed, 1 failed, 0 remaining"
    )
    expected = ["kill -9", "is unknown", "among the sent mail", first, second, "Nobody got two"]
    assert sorted(expected, key=transcript.index) == expected
