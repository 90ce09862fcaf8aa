"""A text file's lines, counted and bounded."""

from typing import Self, TextIO

from blackboard.model.errors import LimitExceeded

LONGEST_LINE = 1 << 26


class Lines:
    def __init__(self, file: TextIO, name: str) -> None:
        self.name = name
        self.number = 0
        """Of the line that was read last."""
        self.last = ""
        self.characters = 0
        self._file = file

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        line = self._file.readline(LONGEST_LINE + 1)
        if not line:
            raise StopIteration
        self.number += 1
        self.characters += len(line)
        if len(line) > LONGEST_LINE:
            raise LimitExceeded(
                f"{self.name}, line {self.number}: it is over {LONGEST_LINE:,} characters long. "
                "Put each row on a line of its own.",
                line=self.number,
            )
        # Where files were joined, the mark of the second stands at the start of a line.
        self.last = line.removeprefix("\ufeff")
        return self.last

    def rewind(self) -> None:
        self._file.seek(0)
        self.number = self.characters = 0
