"""Tells a demo's story in the terminal: who said what, and what the board made of it."""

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

_WIDEST = 100
_CLOCK, _SPEAKER = 6, 11
_MARGIN = _CLOCK + _SPEAKER + 4
_COLOURS = ("cyan", "magenta", "blue", "bright_cyan", "bright_magenta", "bright_blue")


class Narrator:
    def __init__(self) -> None:
        self._console = output.console()
        on_terminal = self._console.is_terminal
        self._console.width = min(self._console.width, _WIDEST) if on_terminal else _WIDEST
        self._started = time.monotonic()
        self._styles = {"demo": "bold", "board": "bold yellow"}
        self._colours = cycle(_COLOURS)
        self._after_gap = False

    def restart_clock(self) -> None:
        self._started = time.monotonic()

    def chapter(self, title: str) -> None:
        if not self._after_gap:
            self.text()
        self._print(Rule(Text(title, "bold"), align="left", style="dim"))

    def text(self, *parts: Any) -> None:
        self._print(output.rich_text(*parts))

    def command(self, words: str) -> None:
        """A line to copy, so it is never wrapped."""
        self._console.print(output.rich_text("  ", Styled(words, "cyan")), soft_wrap=True)
        self._after_gap = False

    def cast(self, roles: Mapping[str, str]) -> None:
        """Introduces the speakers, each in the colour that it will keep."""
        for speaker, role in roles.items():
            self._row("", speaker, output.rich_text(role))

    def say(self, speaker: str, *parts: Any, detail: str | None = None) -> None:
        self._row(f"{time.monotonic() - self._started:.1f}s", speaker, output.rich_text(*parts))
        if detail:
            self.aside(Styled(detail, "dim"))

    def aside(self, *parts: Any) -> None:
        """Goes on under the last thing said."""
        self._print(Padding(output.rich_text(*parts), (0, 0, 0, _MARGIN)))

    def _row(self, clock: str, speaker: str, words: Text) -> None:
        if speaker not in self._styles:
            self._styles[speaker] = next(self._colours)
        row = Table.grid(padding=(0, 2))
        row.add_column(width=_CLOCK, justify="right", style="dim")
        row.add_column(width=_SPEAKER, style=self._styles[speaker], overflow="fold")
        row.add_column(overflow="fold")
        row.add_row(clock, output.safe(speaker), words)
        self._print(row)

    def _print(self, drawing: Any) -> None:
        with self._console.capture() as drawn:
            self._console.print(drawing)
        shown = "\n".join(line.rstrip() for line in drawn.get().splitlines())
        self._after_gap = not shown
        print(shown, flush=True)
