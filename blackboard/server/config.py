"""The files that an operator gives the daemon: its config, its secrets, its certificate."""

import json
import re
import ssl
import tomllib
from pathlib import Path

from blackboard.model.errors import SetupError
from blackboard.model.settings import Settings

_SHORTEST_TOKEN = 24


def read_settings(file: Path | None) -> Settings:
    if file is None:
        return Settings()
    text = re.sub(r"\r\n?", "\n", _text(file, "config file"))
    try:
        return Settings.parse(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        # Pasted from a page, it looks like a space.
        hint = " It has a no-break space: type a plain one instead." if "\xa0" in text else ""
        raise SetupError(f"The config file {file} is not TOML: {error}.{hint}") from None


def read_secret(file: Path, what: str) -> str:
    """The file's one line, however it was saved."""
    secret = _text(file, what).strip()
    if not secret or len(secret.splitlines()) > 1:
        raise SetupError(f"The {what} {file} must hold the secret alone, on one line.")
    return secret


def read_token(file: Path, what: str) -> str:
    token = read_secret(file, what)
    if len(token) < _SHORTEST_TOKEN or not all("!" <= char <= "~" for char in token):
        raise SetupError(
            f"The {what} {file} must hold at least {_SHORTEST_TOKEN} ASCII characters and no "
            "space. Make one with: openssl rand -hex 32"
        )
    return token


def check_certificate(certificate: Path | None, key: Path | None) -> None:
    if certificate is None:
        if key is not None:
            raise SetupError("--tls-key needs --tls-cert: the certificate that goes with the key.")
        return
    try:
        # With a password given, an encrypted key is refused and not asked about on a terminal.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise SetupError(
            f"The certificate {certificate} and the key {key or certificate} cannot be used: "
            f"{error.strerror}. Give a certificate and its own unencrypted key, both as PEM."
        ) from None


def _text(file: Path, what: str) -> str:
    try:
        data = file.expanduser().read_bytes()
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise SetupError(f"The {what} {file} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise SetupError(f"The {what} {file} is not text. Save it as UTF-8.") from None
