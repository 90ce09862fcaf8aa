"""The parts of a board that the controller can set aside. See `stores/set_aside.py`."""

from typing import Literal, NamedTuple

Kind = Literal["topic", "trigger", "event", "gap", "timer", "job", "board"]


class BoardPart(NamedTuple):
    kind: Kind
    id: str

    @property
    def field(self) -> str:
        return f"{self.kind} {self.id}"

    @property
    def is_retried(self) -> bool:
        return self.kind not in ("event", "gap")

    @classmethod
    def of(cls, field: str) -> "BoardPart":
        return cls._make(field.split(" ", 1))
