"""What all the connections of one gateway share. The daemon builds it."""

from dataclasses import dataclass

from blackboard.model.limits import Limits
from blackboard.model.settings import Settings
from blackboard.server.attempt_batcher import AttemptBatcher
from blackboard.server.auth import Revocations
from blackboard.server.event_fanout import EventFanout
from blackboard.server.file_rewriter import FileRewriter
from blackboard.server.indexer import Indexer
from blackboard.server.jobs import BackgroundJobs
from blackboard.server.metrics import Metrics
from blackboard.server.observation_batcher import ObservationBatcher
from blackboard.server.rate_limiter import WriteRateLimiter
from blackboard.server.readiness import Readiness
from blackboard.server.recent_queries import RecentQueries
from blackboard.server.schemas import SchemaChecker
from namespaces.redis.client import RedisClient


@dataclass(frozen=True, slots=True)
class Services:
    settings: Settings
    limits: Limits
    redis: RedisClient
    jobs: BackgroundJobs
    readiness: Readiness
    metrics: Metrics
    rate_limiter: WriteRateLimiter
    revocations: Revocations
    event_fanout: EventFanout
    observation_batcher: ObservationBatcher
    attempt_batcher: AttemptBatcher
    schema_checker: SchemaChecker
    indexer: Indexer
    recent_queries: RecentQueries
    file_rewriter: FileRewriter
