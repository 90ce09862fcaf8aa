"""`blackboard alias`, `unalias` and `aliases`."""

import shlex

from tests.topics import import_rows


async def test_the_command_that_why_suggests_joins_two_names(shell, board):
    await import_rows(board, [("a", "Checkout service", "dns"), ("b", "checkout-svc", "dns")])
    await board.settle()
    why = (await board.topic("checkout-svc", "cause")).why
    shell(*shlex.split(why.partition("joins them: blackboard ")[2]))
    assert await board.get("checkout-svc", "cause") == "dns"
    assert "checkout-svc" in shell("aliases")
    shell("unalias", "--subject", "checkout-svc")
    assert shell.json("aliases") == []
