"""The `blackboard` command line.

To add a command, write it in `commands/FEATURE.py` (`commands/claims.py` is a short example), and
list it in `main.COMMANDS`. A subcommand names its group in its decorator, and needs no entry.

- `decorators` adds the connection options, connects, and runs an async body.
- `arguments` has parameter types for durations, fractions, times and values.
- `output` prints tables, records and JSON Lines, and `progress` draws a bar. Print users' text only
  through them: they escape control characters and ignore markup.
- To fail, raise a `BlackboardError`. It becomes one message on standard error, and exit status 1.

Every command module is imported at start-up. To keep that fast, import the client, pydantic, rich
and anyio inside functions only. The modules named above are safe to import at the top.
"""
