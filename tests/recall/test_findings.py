from tests.server.test_erasure import MARKER, in_redis, on_disk, replay


async def agree(team, names, value, subject="checkout/inc-42", **options):
    for name in names:
        observation = await team[name].observe(
            subject, "root_cause", value, confidence=0.9, **options
        )
    return observation


async def test_a_finding_is_recalled_once_promoted_and_until_demoted(team):
    await agree(team, "a", "dns", note="Lookups time out")
    assert await team["a"].recall("root cause") == []
    second = await agree(team, "b", "dns")
    (hit,) = await team["b"].recall("lookups timing out")
    assert (hit.subject, hit.value, hit.contested) == ("checkout/inc-42", "dns", False)
    assert second.id in hit.evidence
    await team["b"].feedback(hit.id, helpful=True)
    await team["b"].retract(second.id)
    assert await team["b"].recall("root cause") == []
    assert [hit.value for hit in await team["b"].recall("root cause", at=second.seq)] == ["dns"]
    assert await team["b"].recall("root cause", at=second.seq - 1) == []
    assert await team["b"].recall("root cause") == []


async def test_a_contested_finding_comes_with_its_rivals_ranked(team):
    for name, value, confidence in (("a", "disk", 0.3), ("b", "dns", 0.9), ("c", "deploy", 0.6)):
        await team[name].observe("checkout", "root_cause", value, confidence=confidence)
    (hit,) = await team["c"].recall("what broke checkout?")
    assert (hit.contested, hit.value) == (True, "dns")
    assert [rival.value for rival in hit.rivals] == ["deploy", "disk"]
    assert "contested" in hit.text


async def test_a_path_leads_through_a_finding(team):
    await agree(team, "ab", "stale resolver")
    await team["b"].remember("Flush it on each node.", title="Stale resolver", kind="procedural")
    finding, fix = await team["b"].recall("How was checkout/inc-42 fixed?")
    assert [(hop.id, hop.relation) for hop in fix.path] == [(finding.id, "root_cause")]


async def test_forgetting_an_observation_demotes_the_finding_it_supported(board, team):
    await agree(team, "a", "dns", note=MARKER)
    await agree(team, "b", "dns")
    assert len(await team["b"].recall(MARKER)) == 1
    await board.forget(source="a")
    (finding,) = (await board.topic("checkout/inc-42", "root_cause")).findings
    assert (finding.status, finding.voices) == ("candidate", 1)
    assert await board.recall(f"{MARKER} dns") == []
    assert "finding.demoted" in [event.type for event in await replay(board)]


async def test_forgetting_a_subject_erases_its_rulings(start_daemon):
    daemon = start_daemon()
    async with daemon.connect("ops") as board:
        await board.observe(MARKER, "plan", f"{MARKER} gold")
        await board.make_ruling(MARKER, "plan", f"{MARKER} free", reason=MARKER)
        assert len(await board.recall(MARKER)) == 1
        assert (await board.forget(subject=MARKER)).observations == 1
        assert MARKER.encode() not in on_disk(daemon) + in_redis(daemon)
        assert await board.recall(MARKER) == []
        assert [finding async for finding in board.findings()] == []
        assert MARKER not in str(await replay(board))
