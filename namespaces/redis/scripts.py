"""Assembles the Lua scripts in `lua/`.

A script's header declares what it needs:

    -- keys: observations standing     the board's keys, which it uses as `K.standing`
    -- include: write timers           files of `lua/lib/`, with their own keys and includes
    -- flags: no-writes                Redis's script flags, and our own `any-format`

Its body runs as a function, after `lib/prelude.lua`.
"""

import re
from functools import cache, cached_property
from hashlib import sha1
from pathlib import Path

from namespaces.redis.keys import FORMAT, NOTIFICATIONS

_FOLDER = Path(__file__).parent.parent / "lua"
_DECLARATION = re.compile(r"^-- (keys|include|flags): (.+)$", re.MULTILINE)


@cache
def _text(name: str) -> str:
    return (_FOLDER / f"{name}.lua").read_text(encoding="utf-8")


def _declared(name: str, section: str) -> list[str]:
    found = _DECLARATION.findall(_text(name))
    return [word for kind, words in found if kind == section for word in words.split()]


def _with_includes(name: str) -> list[str]:
    """Returns the files that `name` needs, in dependency order, and then `name`."""
    needed = [f for lib in _declared(name, "include") for f in _with_includes(f"lib/{lib}")]
    return list(dict.fromkeys(["lib/journal", "lib/prelude", *needed, name]))


class Script:
    """The file `lua/<name>.lua`, ready to run."""

    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def keys(self) -> list[str]:
        files = _with_includes(self.name)
        return list(dict.fromkeys(key for file in files for key in _declared(file, "keys")))

    @cached_property
    def flags(self) -> list[str]:
        return _declared(self.name, "flags")

    @cached_property
    def source(self) -> str:
        *libraries, body = map(_text, _with_includes(self.name))
        keys = ", ".join(f"{key} = KEYS[{n}]" for n, key in enumerate(self.keys, 1))
        # With a shebang, a full Redis rejects the script up front instead of failing midway.
        return "\n".join(
            [
                "#!lua flags=" + ",".join(flag for flag in self.flags if flag != "any-format"),
                f"local K, DECLARED = {{ {keys} }}, {len(self.keys)}",
                f"local FORMAT, NOTIFICATIONS = '{FORMAT}', '{NOTIFICATIONS}'",
                f"local ANY_FORMAT = {str('any-format' in self.flags).lower()}",
                *libraries,
                f"return run_script(function()\n{body}\nend)",
            ]
        )

    @cached_property
    def sha(self) -> str:
        return sha1(self.source.encode(), usedforsecurity=False).hexdigest()


@cache
def board_keys() -> frozenset[str]:
    """Every key that a board can have. A key that no Lua file declares cannot be used."""
    names = (path.relative_to(_FOLDER).with_suffix("") for path in _FOLDER.rglob("*.lua"))
    return frozenset(key for name in names for key in _declared(name.as_posix(), "keys"))
