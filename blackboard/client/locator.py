"""Finds the server and the token: from arguments, the environment, or the local data folder."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path

from blackboard.model import wire
from blackboard.model.errors import InvalidInput, SetupError, Unauthorized, Unavailable
from blackboard.model.local import ADDRESS_FILE, APPLICATION, TOKEN_FILE

_SCHEMES = {"http": "ws", "ws": "ws", "https": "wss", "wss": "wss"}
LOOPBACK = ("127.0.0.1", "localhost", "::1")


def data_folder() -> Path:
    """The local server's data folder."""
    given = os.environ.get("BLACKBOARD_DATA")
    return Path(given).expanduser() if given else user_data_path(APPLICATION, appauthor=False)


def websocket_url(url: str) -> str:
    """Converts a server address, as a person would type it, to the websocket's URL."""
    try:
        parts = urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
        # A name with an empty or overlong label cannot be encoded, and so not looked up.
        host = (parts.hostname or "").encode("idna")
        usable = parts.scheme in _SCHEMES and host and parts.port != 0
    except ValueError:
        usable = False
    if not usable or parts.query or parts.username is not None:
        raise InvalidInput(
            "url must be like http://127.0.0.1:7477, with no token or query in it.", field="url"
        )
    path = parts.path.rstrip("/").removesuffix(wire.PATH)
    return f"{_SCHEMES[parts.scheme]}://{parts.netloc}{path}{wire.PATH}"


def _token_in_file() -> str | None:
    if not (file := os.environ.get("BLACKBOARD_TOKEN_FILE")):
        return None
    try:
        data = Path(file).expanduser().read_bytes()
        words = data.decode(json.detect_encoding(data)).split()
    except (OSError, UnicodeError) as error:
        raise SetupError(f"BLACKBOARD_TOKEN_FILE cannot be read: {error}.") from None
    # If an empty file were ignored, an agent would fall back on the local admin token.
    if len(words) != 1:
        raise SetupError(f"BLACKBOARD_TOKEN_FILE ({file}) must hold the token alone, on one line.")
    return words[0]


@dataclass(frozen=True)
class Locator:
    """Finds a server. It rereads the data folder each time: a restart may change the port."""

    url: str | None
    token: str | None = field(repr=False)
    folder: Path

    @classmethod
    def of(cls, url: str | None, token: str | None) -> "Locator":
        return cls(
            url or os.environ.get("BLACKBOARD_URL") or None,
            token or os.environ.get("BLACKBOARD_TOKEN") or _token_in_file(),
            data_folder(),
        )

    def find(self) -> tuple[str, str]:
        """Returns the websocket's URL and the token."""
        local = self._read(ADDRESS_FILE)
        if (url := self.url or local) is None:
            raise Unavailable(
                f"No server is running on the data folder {self.folder}. Start one with "
                "`blackboard serve`, or give its address as url= or BLACKBOARD_URL."
            )
        url = websocket_url(url)
        # The local admin token is never sent to another machine.
        is_local = urlsplit(url).hostname in LOOPBACK or (local and url == websocket_url(local))
        if not (token := self.token or (is_local and self._read(TOKEN_FILE))):
            raise Unauthorized(
                f"There is no token for {url}. Give one as token= or BLACKBOARD_TOKEN; "
                "its operator makes one with `blackboard token create NAME`."
            )
        return url, token.strip()

    def _read(self, name: str) -> str | None:
        try:
            return (self.folder / name).read_text(encoding="utf-8").strip() or None
        except (OSError, UnicodeError):
            return None
