"""Operations that sum a board up for a person: its attributes, its audits and its sources."""

from typing import Annotated

from pydantic import Field, StrictInt

from blackboard.model.fields import Name, Subject
from blackboard.model.operations.base import Listing, Request, operation
from blackboard.model.overviews import AttributeSummary, AuditQueue, CurvePoint, SourceHistory
from blackboard.model.quality import SourceScore
from blackboard.model.rights import Permission


@operation("attributes", Permission.READ)
class ListAttributes(Listing[AttributeSummary]):
    """Lists the attributes that have topics, in no particular order."""


@operation("audit_queue", Permission.READ)
class ReadAuditQueue(Request[AuditQueue]):
    """Returns the drawn topics that have no label yet, without what the board makes of them."""

    attribute: Name
    limit: Annotated[StrictInt, Field(ge=1, le=100)] = 20


@operation("precision_curve", Permission.READ)
class ReadPrecisionCurve(Request[list[CurvePoint]]):
    """Returns what the audits show for each of some thresholds, the highest first."""

    attribute: Name


@operation("label_scores", Permission.READ)
class ReadLabelScores(Request[list[SourceScore]]):
    """Scores each source on the topics that have a label or a ruling, or on 5,000 of them."""


@operation("source_history", Permission.READ)
class ReadSourceHistory(Request[SourceHistory]):
    """Returns how often a source was right over time, from a sample of its current answers."""

    source: Subject
