"""Finds the server and the token: from arguments, the environment, or the local data folder."""

import errno
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from platformdirs import user_data_path

from blackboard.model import wire
from blackboard.model.errors import InvalidInput, SetupError, Unauthorized, Unavailable
from blackboard.model.local import ADDRESS_FILE, APPLICATION, TOKEN_FILE
from blackboard.model.loopback import is_loopback

_SCHEMES = {"http": "ws", "ws": "ws", "https": "wss", "wss": "wss"}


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


def _given_token(token: str | None) -> str | None:
    """An empty token is an error: if it were ignored, an agent would get the admin's rights."""
    origin = "token="
    if token is None:
        origin, token = "--token or BLACKBOARD_TOKEN", os.environ.get("BLACKBOARD_TOKEN")
    if token is None:
        return _token_in_file()
    if not token.strip():
        raise Unauthorized(
            f"The token given as {origin} is empty. Give the token, or leave it out "
            "altogether to use the local server's admin token."
        )
    return token.strip()


def _token_in_file() -> str | None:
    if (file := os.environ.get("BLACKBOARD_TOKEN_FILE")) is None:
        return None
    if not file:
        raise SetupError("BLACKBOARD_TOKEN_FILE is empty. Name the token's file, or unset it.")
    try:
        data = Path(file).expanduser().read_bytes()
        words = data.decode(json.detect_encoding(data)).split()
    except (OSError, UnicodeError) as error:
        raise SetupError(f"BLACKBOARD_TOKEN_FILE cannot be read: {error}.") from None
    if len(words) != 1:
        raise SetupError(f"BLACKBOARD_TOKEN_FILE ({file}) must hold the token alone, on one line.")
    return words[0]


def _own_address(url: str, local: str) -> str | None:
    """Returns where to send the admin token, if `url` names the server that listens at `local`."""
    given, own = urlsplit(url), urlsplit(local)
    if (given.scheme, _port(given), given.path) != (own.scheme, _port(own), own.path):
        return None
    if given.hostname == own.hostname:
        return local
    if given.hostname == "localhost" and own.hostname in ("127.0.0.1", "::1"):
        # The name has two addresses, and another program may listen on the other one. Under TLS
        # the certificate rules that out, and may hold only the name.
        return url if given.scheme == "wss" else local
    return None


def _port(url: SplitResult) -> int:
    return url.port or (443 if url.scheme == "wss" else 80)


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
            _given_token(token),
            data_folder(),
        )

    def find(self) -> tuple[str, str]:
        """Returns the websocket's URL and the token."""
        local = self._read(ADDRESS_FILE)
        if (url := self.url or local) is None:
            raise self._not_running("give its address as url= or BLACKBOARD_URL")
        url = websocket_url(url)
        if self.token is not None:
            return url, self.token
        admin_token = self._read(TOKEN_FILE)
        if admin_token and local and (own := _own_address(url, websocket_url(local))):
            return own, admin_token
        if admin_token and not local and is_loopback(url):
            # It may be restarting, so a client that reconnects must keep trying.
            raise self._not_running(f"give a token for {url} as token= or BLACKBOARD_TOKEN")
        raise Unauthorized(
            f"There is no token for {url}. Give one as token= or BLACKBOARD_TOKEN; "
            "its operator makes one with `blackboard token create NAME`."
        )

    def _not_running(self, alternative: str) -> Unavailable:
        return Unavailable(
            f"No server is running on the data folder {self.folder}. "
            f"Start one with `blackboard serve`, or {alternative}."
        )

    def _read(self, name: str) -> str | None:
        try:
            return (self.folder / name).read_text(encoding="utf-8").strip() or None
        except (OSError, UnicodeError) as error:
            if isinstance(error, OSError) and error.errno == errno.EMFILE:
                raise Unavailable(
                    "This process has too many open files. Each agent takes two. Raise the limit "
                    "with `ulimit -n`."
                ) from None
            return None
