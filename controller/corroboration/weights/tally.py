"""The running scores of one topic."""

from dataclasses import asdict, dataclass, field
from typing import Self

from controller.corroboration.weights.records import Record


@dataclass(slots=True)
class Tally:
    """Sums over a topic's says. Only `Weights` reads or changes the fields."""

    attribute: str
    many: bool
    refits: int
    built_from: int = 0
    changes: int = 0
    mass: float = 0.0
    says: dict[str, int] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)

    def to_record(self) -> Record:
        return asdict(self)

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(**record)
