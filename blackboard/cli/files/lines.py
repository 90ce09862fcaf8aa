"""Iterates over a text file's lines, counting them and limiting their length."""

from typing import Self, TextIO

from blackboard.model.errors import LimitExceeded

MAX_LINE_CHARS = 1 << 26


class Lines:
    def __init__(self, file: TextIO, name: str) -> None:
        self.name = name
        self.number = 0
        """The number of the line that was read last."""
        self.last = ""
        self.characters = 0
        self._file = file

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        line = self._file.readline(MAX_LINE_CHARS + 1)
        if not line:
            raise StopIteration
        self.number += 1
        self.characters += len(line)
        if len(line) > MAX_LINE_CHARS:
            raise LimitExceeded(
                f"{self.name}, line {self.number}: it is over {MAX_LINE_CHARS:,} characters long. "
                "Put each row on a line of its own.",
                line=self.number,
            )
        # Concatenated files have a byte-order mark at the start of a later line.
        self.last = line.removeprefix("\ufeff")
        return self.last

    def rewind(self) -> None:
        self._file.seek(0)
        self.number = self.characters = 0
