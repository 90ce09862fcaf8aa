import signal


async def test_watch_prints_events_as_they_happen_and_resumes_by_cursor(shell, team):
    watching = shell.start("watch", "observation.*", "--subject", "in/*")
    assert "Watching" in watching.stderr.readline()
    await team["a"].observe("out/1", "cause", "no")
    await team["a"].observe("in/1", "cause", "dns", confidence=0.8)
    assert watching.stdout.readline().endswith("in/1 cause = dns (80%) by a\n")
    watching.send_signal(signal.SIGINT)
    assert (watching.wait(), watching.stderr.read()) == (130, "")
    (first,) = shell.json("watch", "--after", 0, "--count", 1)
    (second,) = shell.json("watch", "--after", first["cursor"], "--count", 1)
    assert (first["value"], second["value"]) == ("no", "dns")
