"""The web console: its files, and the exchange of a one-time code for a token."""

from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response

from blackboard.model import wire
from blackboard.model.errors import Unauthorized, Unavailable
from blackboard.server import auth
from blackboard.server.handlers.console_login import redeem
from blackboard.server.services import Services

_CONSOLE_FOLDER = Path(__file__).parents[2] / "console"
_MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}
# Agents' text is untrusted. If any ever reaches the page as markup, it cannot run or load anything.
_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class _File(NamedTuple):
    content: bytes
    type: str
    etag: str


@cache
def _files() -> dict[str, _File]:
    """Returns every file by its URL path, so that a request never names a path on disk."""
    paths = sorted(path for path in _CONSOLE_FOLDER.rglob("*") if path.suffix in _MEDIA_TYPES)
    contents = {path.relative_to(_CONSOLE_FOLDER).as_posix(): path.read_bytes() for path in paths}
    # With preload links, a browser need not discover the modules one round trip at a time.
    preloads = "".join(
        f'<link rel="modulepreload" href="{name}">' for name in contents if name.endswith(".js")
    )
    contents["index.html"] = contents["index.html"].replace(b"<!-- modules -->", preloads.encode())
    return {
        name: _File(
            content, _MEDIA_TYPES[Path(name).suffix], f'"{sha256(content).hexdigest()[:24]}"'
        )
        for name, content in contents.items()
    }


async def serve_file(request: Request) -> Response:
    file = _files().get(request.path_params["name"] or "index.html")
    if file is None:
        return PlainTextResponse("The console has no such file.\n", 404, _SECURITY_HEADERS)
    headers = {**_SECURITY_HEADERS, "ETag": file.etag, "Cache-Control": "no-cache"}
    if file.etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(file.content, headers=headers, media_type=file.type)


async def redirect(request: Request) -> Response:
    # Relative, so that it works behind a proxy that adds a prefix.
    return RedirectResponse("console/")


async def sign_in(services: Services, request: Request) -> Response:
    headers = {**_SECURITY_HEADERS, "Cache-Control": "no-store"}
    try:
        token = await redeem(services, auth.bearer(request.headers.get("authorization")) or "")
    except (Unauthorized, Unavailable) as error:
        return JSONResponse({"error": wire.encode_error(error)}, error.status, headers)
    return JSONResponse(token.model_dump(mode="json"), headers=headers)
