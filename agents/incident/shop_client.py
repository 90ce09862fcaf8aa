"""An agent's access to the shop: its services over HTTP, its log and its database."""

import json
import os
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

COMPONENTS = ("payments", "fraud-check", "database")


def in_words(part: str) -> str:
    return "the database" if part == "database" else part


class ShopError(Exception):
    """A service failed, or did not answer in time."""


class Shop:
    def __init__(self, folder: Path | None = None) -> None:
        folder = folder or Path(os.environ["SHOP_FOLDER"])
        self.log = folder / "checkout.log"
        self.database = folder / "shop.db"
        self.ports = folder / "ports.json"

    def call(self, service: str, route: str, *, timeout: float = 10) -> Any:
        port = json.loads(self.ports.read_text())[service]
        try:
            with closing(HTTPConnection("127.0.0.1", port, timeout=timeout)) as connection:
                connection.request("POST", f"/{route}")
                response = connection.getresponse()
                body = json.load(response)
        except TimeoutError:
            raise ShopError(f"{service} did not answer in {timeout * 1000:.0f} ms") from None
        except (OSError, HTTPException) as error:
            raise ShopError(f"{service} cannot be reached: {error}") from None
        if response.status != 200:
            raise ShopError(body)
        return body
