"""Places orders, as a customer would. Opens an incident when they fail, and closes it after.

It has no triggers: any script can connect and observe.
"""

import os
import time

from shop_client import Shop, ShopError

from blackboard.sync import connect

IN_A_ROW = 3


def try_order(shop: Shop) -> tuple[bool, float]:
    started = time.monotonic()
    try:
        shop.call("checkout", "order")
    except ShopError:
        return False, time.monotonic() - started
    return True, time.monotonic() - started


def wait_for_orders(shop: Shop, *, succeeding: bool) -> float:
    """Returns once several orders in a row went that way, with their mean time in ms."""
    times: list[float] = []
    while len(times) < IN_A_ROW:
        succeeded, seconds = try_order(shop)
        times = [*times, seconds] if succeeded == succeeding else []
        time.sleep(0.25)
    return 1000 * sum(times) / len(times)


def main(board_name: str) -> None:
    shop = Shop()
    with connect(board_name, name="monitor") as board:
        incidents = len({obs.subject for obs in board.observations(source="monitor")})
        wait_for_orders(shop, succeeding=True)
        print("Orders succeed.", flush=True)
        while True:
            took = wait_for_orders(shop, succeeding=False)
            incidents += 1
            subject = f"checkout/inc-{incidents}"
            note = f"{IN_A_ROW} orders in a row failed, each after about {took:.0f} ms."
            board.observe(subject, "status", "failing", note=note)
            took = wait_for_orders(shop, succeeding=True)
            note = f"{IN_A_ROW} orders in a row went through, each in about {took:.0f} ms."
            board.observe(subject, "status", "healthy", note=note)


if __name__ == "__main__":
    main(os.environ.get("BLACKBOARD_BOARD", "default"))
