"""A small shop to break: `python shop.py FOLDER`.

    customers ─► checkout ─► payments ─┬─► fraud-check
                                       └─► database (SQLite)

Each fault is a real lock, really held. Nothing here tells an agent which one it is.
"""

import json
import logging
import sqlite3
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

from shop_client import Shop, ShopError

CUSTOMERS = 4
WORKERS = 32
CHECKOUT_TIMEOUT = 0.5
PAYMENTS_TIMEOUT = 1.0


class ShopServices:
    def __init__(self, folder: Path) -> None:
        self.shop = Shop(folder)
        self.workers = threading.Semaphore(WORKERS)
        self.rules = threading.Lock()
        self.open_transactions: list[sqlite3.Connection] = []
        with closing(self.connect()) as database:
            database.execute("CREATE TABLE IF NOT EXISTS ledger (at REAL)")

    def connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(
            self.shop.database,
            timeout=PAYMENTS_TIMEOUT,
            isolation_level=None,
            check_same_thread=False,
        )
        database.execute("PRAGMA synchronous = OFF")
        return database

    # Normal operation.

    def checkout(self) -> None:
        try:
            error = self.shop.call("payments", "charge", timeout=CHECKOUT_TIMEOUT)["error"]
        except ShopError as failure:
            error = str(failure)
        if error:
            logging.error("order failed: %s", error)
            raise TimeoutError(error)
        logging.info("order placed")

    def charge(self) -> dict[str, Any]:
        """Takes a payment, and returns how long each part took."""
        spans: dict[str, float] = {}
        try:
            with span(spans, "payments"):
                workers = self.take_worker()
            try:
                with span(spans, "fraud-check"):
                    self.shop.call("fraud-check", "score", timeout=PAYMENTS_TIMEOUT)
                with span(spans, "database"):
                    self.write_ledger()
            finally:
                workers.release()
        except (TimeoutError, ShopError, sqlite3.OperationalError):
            return {"error": "payments could not take the payment", "spans": spans}
        return {"error": None, "spans": spans}

    def take_worker(self) -> threading.Semaphore:
        workers = self.workers
        if not workers.acquire(timeout=PAYMENTS_TIMEOUT):
            raise TimeoutError("no worker is free")
        return workers

    def score_order(self) -> None:
        rules = self.rules
        if not rules.acquire(timeout=PAYMENTS_TIMEOUT):
            raise TimeoutError("the rules are locked")
        rules.release()

    def write_ledger(self) -> None:
        with closing(self.connect()) as database:
            database.execute("INSERT INTO ledger VALUES (?)", (time.time(),))

    # The faults.

    def start_migration(self) -> None:
        migration = self.connect()
        migration.execute("PRAGMA busy_timeout = 30000")
        migration.execute("BEGIN IMMEDIATE")
        self.open_transactions.append(migration)

    def reload_rules(self) -> None:
        self.rules.acquire()

    def leak_workers(self) -> None:
        for _ in range(WORKERS):
            self.workers.acquire()

    # The fixes. Each repairs one fault, and does nothing for the others.

    def end_transactions(self) -> None:
        while self.open_transactions:
            self.open_transactions.pop().close()

    def restart_fraud_check(self) -> None:
        self.rules = threading.Lock()

    def restart_payments(self) -> None:
        self.workers = threading.Semaphore(WORKERS)

    def routes(self) -> dict[str, dict[str, Callable[[], Any]]]:
        return {
            "checkout": {"order": self.checkout},
            "payments": {"charge": self.charge, "ready": lambda: self.take_worker().release()},
            "fraud-check": {"score": self.score_order},
            "admin": {
                "stacks": stacks,
                "break/database": self.start_migration,
                "break/fraud-check": self.reload_rules,
                "break/payments": self.leak_workers,
                "end-transactions": self.end_transactions,
                "restart/fraud-check": self.restart_fraud_check,
                "restart/payments": self.restart_payments,
            },
        }


@contextmanager
def span(spans: dict[str, float], name: str) -> Iterator[None]:
    started = time.monotonic()
    try:
        yield
    finally:
        spans[name] = time.monotonic() - started


def stacks() -> list[list[str]]:
    """The functions that each thread is in, outermost first."""
    frames = sys._current_frames().values()
    return [
        [frame.f_code.co_name for frame, _ in traceback.walk_stack(top)][::-1] for top in frames
    ]


def listen(routes: dict[str, Callable[[], Any]]) -> int:
    """Serves the routes on a free port of this machine, and returns the port."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            route = routes.get(self.path.removeprefix("/"))
            try:
                status, body = (200, route()) if route else (404, "no such route")
            except TimeoutError as error:
                status, body = 503, str(error)
            with suppress(ConnectionError):  # The caller may have given up.
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

        def log_message(self, format: str, *args: Any) -> None:
            """Only checkout keeps a log."""

    class Server(ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 128

    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_address[1]


def keep_ordering(shop: Shop) -> None:
    while True:
        with suppress(ShopError):
            shop.call("checkout", "order")
        time.sleep(0.25)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    services = ShopServices(folder)
    shop = services.shop
    logging.basicConfig(
        filename=shop.log,
        filemode="w",
        level="INFO",
        format="%(asctime)s %(levelname)s %(message)s",
    )
    ports = {name: listen(routes) for name, routes in services.routes().items()}
    shop.ports.write_text(json.dumps(ports))
    for _ in range(CUSTOMERS):
        threading.Thread(target=keep_ordering, args=[shop], daemon=True).start()
    print(json.dumps(ports), flush=True)
    threading.Event().wait()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
