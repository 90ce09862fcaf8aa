"""The web console: its files, and the exchange of a one-time code for a token."""

from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from blackboard.model import wire
from blackboard.model.errors import Unauthorized, Unavailable
from blackboard.server import auth
from blackboard.server.handlers.console_login import end_lapsed_tokens, redeem
from blackboard.server.services import Services

_FOLDER = Path(__file__).parents[2] / "console"
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}
# Agents' text is untrusted. Should any ever reach the page as markup, it can run and load nothing.
_GUARDS = {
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
    tag: str


@cache
def _files() -> dict[str, _File]:
    """Every file by its address. A request picks from these, and never names a path on disk."""
    paths = sorted(path for path in _FOLDER.rglob("*") if path.suffix in _TYPES)
    contents = {path.relative_to(_FOLDER).as_posix(): path.read_bytes() for path in paths}
    # Told of all modules at once, a browser does not discover them one round trip at a time.
    preloads = "".join(
        f'<link rel="modulepreload" href="{name}">' for name in contents if name.endswith(".js")
    )
    contents["index.html"] = contents["index.html"].replace(b"<!-- modules -->", preloads.encode())
    return {
        name: _File(content, _TYPES[Path(name).suffix], f'"{sha256(content).hexdigest()[:24]}"')
        for name, content in contents.items()
    }


async def _serve(request: Request) -> Response:
    file = _files().get(request.path_params["name"] or "index.html")
    if file is None:
        return PlainTextResponse("The console has no such file.\n", 404, _GUARDS)
    headers = {**_GUARDS, "ETag": file.tag, "Cache-Control": "no-cache"}
    if file.tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(file.content, headers=headers, media_type=file.type)


async def _to_console(request: Request) -> Response:
    # Relative, so that it holds behind a proxy that adds a prefix.
    return RedirectResponse("console/")


def routes(services: Services) -> list[BaseRoute]:
    async def sign_in(request: Request) -> Response:
        headers = {**_GUARDS, "Cache-Control": "no-store"}
        try:
            token = await redeem(services, auth.bearer(request.headers.get("authorization")) or "")
        except (Unauthorized, Unavailable) as error:
            status = 401 if isinstance(error, Unauthorized) else 503
            return JSONResponse({"error": wire.encode_error(error)}, status, headers)
        return JSONResponse(token.model_dump(mode="json"), headers=headers)

    services.start(end_lapsed_tokens, services.redis)
    return [
        Route("/", _to_console),
        Route("/console", _to_console),
        Route("/console/sign-in", sign_in, methods=["POST"]),
        Route("/console/{name:path}", _serve),
    ]
