"""Which background work is due on a board, and how far it has come."""

import math
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

# These two texts are stored in Redis, and the gateway matches `REWEIGHING`. Do not reword them.
REWEIGHING = "weighing topics under a changed policy"
REFITTING = "learning which sources to trust"
LISTING = "indexing stored topics"
CERTIFYING = "testing audits against a policy's precision"
MUTING = "weighing topics after a source was muted or unmuted"

MIN_REFIT_SAMPLES = 8
_MIN_REFIT_GROWTH = 0.02
_QUIET_MICROS = 100_000
_MIN_DELAY_MICROS = 2_000_000
_DELAY_PER_COST = 10


@dataclass(slots=True)
class BackgroundWork:
    """Stored as JSON with each commit that changes it."""

    samples: Annotated[int, Field(alias="lessons")] = 0
    """How many changes there have been to topics that are training samples."""
    fitted: int = 0
    """How many of them the last refit had seen."""
    erased: int = 0
    """How many erasures, labels and changes of muting no refit has followed yet."""
    reranking: str | None = None
    """The last topic ranked under the last refit, while some are left."""
    reweighing: str | None = None
    """The last topic checked against the policies, while some are left."""
    conflicts: int = 0
    """How many conflicts have opened. It orders them."""
    configured: str = ""
    """Identifies the config file's policies."""
    indexed: bool = False
    """Every topic is in its attribute's index, also those stored before there was one."""
    listing: str | None = ""
    """The last topic put in the index of sections, while some that predate it are left."""
    certifying: int = 0
    """How many requests to test the audits again are not answered yet."""
    muting: str | None = None
    """The last topic weighed since a source was muted or unmuted, while some are left."""
    quiet: list[str] = field(default_factory=list)
    """The patterns of the policies whose reweighing wakes no agent."""
    regroups: bool = True
    """The last reweighing may change more than thresholds, and so calls for a refit."""

    def start_reweighing(self, *, regroups: bool = True) -> None:
        if self.reweighing is None:
            self.quiet, self.regroups = [], False
        self.reweighing = ""
        self.regroups |= regroups

    def require_refit(self) -> None:
        """Makes a refit due that begins after this call, even if one is running."""
        self.erased += 1

    @property
    def is_refit_due(self) -> bool:
        return bool(self.erased) or self.samples >= self._samples_for_refit()

    def request_refit(self) -> None:
        """Makes a refit due now, however little the board has grown."""
        self.samples = max(self.samples, self._samples_for_refit())

    def _samples_for_refit(self) -> int:
        return self.fitted + max(MIN_REFIT_SAMPLES, math.ceil(_MIN_REFIT_GROWTH * self.fitted))

    def describe(self) -> str | None:
        if self.reweighing is not None:
            return REWEIGHING
        if self.certifying or self.muting is not None:
            return CERTIFYING if self.certifying else MUTING
        if self.listing is not None:
            return LISTING
        return REFITTING if self.reranking is not None or self.is_refit_due else None


def may_refit(*, quiet_for: int, due_for: int, last_cost: int) -> bool:
    """A refit waits for a pause in the writes, so that an import causes one and not fifty.

    Without a pause, refits take at most a tenth of the time. All arguments are microseconds.
    """
    max_delay = max(_MIN_DELAY_MICROS, _DELAY_PER_COST * last_cost)
    return quiet_for >= _QUIET_MICROS or due_for >= max_delay
