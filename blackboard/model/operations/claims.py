"""Operations on claims."""

from typing import Literal, Self

from pydantic import Field, StrictBool, model_validator
from pydantic_core import to_json

from blackboard.model.dispatch import ClaimInfo
from blackboard.model.fields import Duration, Items, Name, Subject, Value, field_error
from blackboard.model.operations.base import Listing, Write, operation
from blackboard.model.paths import normalize_path
from blackboard.model.rights import Permission

_MAX_PATH_PARTS = 64
_MAX_RESULT_COPIES_BYTES = 4 << 20


@operation("claim", Permission.WRITE)
class TakeClaim(Write[ClaimInfo | None]):
    """Claims the first of the keys that is free and not done."""

    keys: Items[Subject]
    lease: Duration = 300
    paths: StrictBool = False
    """The keys are file paths: they are normalised, and a folder excludes what is under it."""
    all: StrictBool = False
    """Claim all the keys under one id, or none."""

    @model_validator(mode="after")
    def _limit_depth(self) -> Self:
        if self.paths and any(
            key.count("/") + key.count("\\") > _MAX_PATH_PARTS for key in self.keys
        ):
            raise field_error(f"has a path that is over {_MAX_PATH_PARTS} folders deep")
        return self

    def claimed_keys(self) -> list[str]:
        """The keys as they are stored, each once."""
        return list(dict.fromkeys(map(normalize_path, self.keys) if self.paths else self.keys))


@operation("change_claim", Permission.WRITE)
class ChangeClaim(Write[None]):
    """Renews, finishes or releases the caller's claim."""

    key: Subject
    id: Name
    change: Literal["renew", "done", "release"]
    lease: Duration = 300
    result: Value = None
    other_keys: Items[Subject] = Field(default_factory=list)
    """The rest of a claim that has several keys."""

    @model_validator(mode="after")
    def _limit_copies(self) -> Self:
        if len(self.other_keys) * len(to_json(self.result)) > _MAX_RESULT_COPIES_BYTES:
            raise field_error("has a result that, stored with each key, takes over 4 MiB")
        return self


@operation("reopen_claim", Permission.WRITE)
class ReopenClaim(Write[None]):
    """Frees keys that are done, and drops their results. For who did them, or an operator."""

    keys: Items[Subject]
    id: Name | None = None
    """Only if they were done under this claim."""


@operation("claims", Permission.READ)
class ListClaims(Listing[ClaimInfo]):
    """Lists claims, by key."""

    state: Literal["held", "expired", "done"] | None = None
    source: Name | None = None
