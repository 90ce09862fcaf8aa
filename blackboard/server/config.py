"""Reads the files that an operator gives the daemon: config, secrets and certificate."""

import json
import re
import ssl
import tomllib
from pathlib import Path

from blackboard.model.errors import SetupError
from blackboard.model.settings import Settings

_MIN_TOKEN_CHARS = 24


def read_settings(file: Path | None) -> Settings:
    if file is None:
        return Settings()
    text = re.sub(r"\r\n?", "\n", _read_text(file, "config file"))
    try:
        return Settings.parse(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        # Text pasted from a web page may have one, and it looks like a plain space.
        hint = " It has a no-break space: type a plain one instead." if "\xa0" in text else ""
        raise SetupError(f"The config file {file} is not TOML: {error}.{hint}") from None


def read_secret(file: Path, label: str) -> str:
    """Reads a file that holds one line."""
    secret = _read_text(file, label).strip()
    if not secret or len(secret.splitlines()) > 1:
        raise SetupError(f"The {label} {file} must hold the secret alone, on one line.")
    return secret


def read_token(file: Path, label: str) -> str:
    token = read_secret(file, label)
    if len(token) < _MIN_TOKEN_CHARS or not all("!" <= char <= "~" for char in token):
        raise SetupError(
            f"The {label} {file} must hold at least {_MIN_TOKEN_CHARS} ASCII characters and no "
            "space. Make one with: echo bb_$(openssl rand -hex 32)"
        )
    return token


def check_certificate(certificate: Path | None, key: Path | None) -> None:
    if certificate is None:
        if key is not None:
            raise SetupError("--tls-key needs --tls-cert: the certificate that goes with the key.")
        return
    try:
        # The empty password makes an encrypted key fail, where it would prompt on the terminal.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise SetupError(
            f"The certificate {certificate} and the key {key or certificate} cannot be used: "
            f"{error.strerror}. Give a certificate and its own unencrypted key, both as PEM."
        ) from None


def _read_text(file: Path, label: str) -> str:
    try:
        data = file.expanduser().read_bytes()
        # Only Unicode encodings, strictly: a guessed code page could silently change a secret.
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise SetupError(f"The {label} {file} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise SetupError(f"The {label} {file} is not Unicode text. Save it as UTF-8.") from None
