"""Removes one safeguard from the Lua that a daemon loads, to show that the checker notices.

The product has no such switch.
"""

from namespaces.redis import scripts

EDITS = {
    "fencing": [
        (
            "lib/write",
            "held_lease('task', header.task, header.lease)",
            "load_lease('task', header.task) or { payload = '0' }",
        ),
        ("lib/lease", "lease and lease.token == token and lease or nil", "lease"),
    ],
    "controller fencing": [
        ("controller/commit", "return 'lease'", ""),
        ("controller/commit", "return 'cursor'", ""),
    ],
    "erasure guard": [("controller/commit", "return 'erasures'", "")],
    "resend keys": [("lib/write", "if not key then return nil end", "if true then return nil end")],
}


def leave_out(safeguard):
    """Call it in the daemon's own process, before any script has run."""
    original, altered = scripts._text, {}
    for name, old, new in EDITS.get(safeguard, []):
        text = altered.get(name) or original(name)
        assert old in text, f"{name}.lua no longer has {old!r}. Bring {__file__} up to date."
        altered[name] = text.replace(old, new)
    scripts._text = lambda name: altered.get(name) or original(name)
