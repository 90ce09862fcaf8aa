from tests.waits import listed


async def test_a_listings_first_filters_may_be_given_by_position(team):
    a, b = team["a"], team["b"]
    first = await a.observe("s", "cause", "dns")
    await a.observe("s", "cause", "disk")
    await b.observe("t", "cause", "dns")
    steps = await a.remember("Restart it.", kind="procedural")
    await a.remember("It is slow.")

    assert await listed(a.observations("a", "s", "cause", "a", first.seq)) == [first]
    found = await listed(a.findings("s", "cause", "candidate", first.seq))
    assert [finding.value for finding in found] == ["dns"]
    assert await listed(a.memories("a", "procedural")) == [steps]
