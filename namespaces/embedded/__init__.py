"""A real Redis that the daemon starts, supervises and stops, so that users need not run one."""

from namespaces.embedded.program import find_redis_server
from namespaces.embedded.server import EmbeddedRedis, embedded_redis

__all__ = ["EmbeddedRedis", "embedded_redis", "find_redis_server"]
