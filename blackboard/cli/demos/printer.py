"""Prints a demo's progress: headings, and a timed log with a colour for each agent."""

import time
from collections.abc import Mapping
from itertools import cycle
from typing import Any

from rich.padding import Padding
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from blackboard.cli import output
from blackboard.cli.output import Styled

_MAX_WIDTH = 100
_CLOCK_WIDTH, _NAME_WIDTH = 6, 11
_MARGIN = _CLOCK_WIDTH + _NAME_WIDTH + 4
_COLOURS = ("cyan", "magenta", "blue", "bright_cyan", "bright_magenta", "bright_blue")


class DemoPrinter:
    def __init__(self) -> None:
        self._console = output.console()
        on_terminal = self._console.is_terminal
        self._console.width = min(self._console.width, _MAX_WIDTH) if on_terminal else _MAX_WIDTH
        self._started = time.monotonic()
        self._styles = {"demo": "bold", "board": "bold yellow"}
        self._colours = cycle(_COLOURS)
        self._after_blank_line = False

    def restart_clock(self) -> None:
        self._started = time.monotonic()

    def heading(self, title: str) -> None:
        if not self._after_blank_line:
            self.text()
        self._print(Rule(Text(title, "bold"), align="left", style="dim"))

    def text(self, *parts: Any) -> None:
        self._print(output.rich_text(*parts))

    def command(self, text: str) -> None:
        """Prints a line for the user to copy, without wrapping it."""
        self._console.print(output.rich_text("  ", Styled(text, "cyan")), soft_wrap=True)
        self._after_blank_line = False

    def legend(self, roles: Mapping[str, str]) -> None:
        """Lists the agents and their roles, each in the colour that its log lines will have."""
        for name, role in roles.items():
            self._row("", name, output.rich_text(role))

    def log(self, name: str, *parts: Any, detail: str | None = None) -> None:
        self._row(f"{time.monotonic() - self._started:.1f}s", name, output.rich_text(*parts))
        if detail:
            self.detail(Styled(detail, "dim"))

    def detail(self, *parts: Any) -> None:
        """Prints an indented line under the last log line."""
        self._print(Padding(output.rich_text(*parts), (0, 0, 0, _MARGIN)))

    def _row(self, clock: str, name: str, text: Text) -> None:
        if name not in self._styles:
            self._styles[name] = next(self._colours)
        row = Table.grid(padding=(0, 2))
        row.add_column(width=_CLOCK_WIDTH, justify="right", style="dim")
        row.add_column(width=_NAME_WIDTH, style=self._styles[name], overflow="fold")
        row.add_column(overflow="fold")
        row.add_row(clock, output.safe(name), text)
        self._print(row)

    def _print(self, renderable: Any) -> None:
        with self._console.capture() as captured:
            self._console.print(renderable)
        shown = "\n".join(line.rstrip() for line in captured.get().splitlines())
        self._after_blank_line = not shown
        print(shown, flush=True)
