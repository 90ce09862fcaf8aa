-- Reads a board's metrics.
-- Returns: head, entries kept, bytes, entries after the controller's cursor, the microseconds for
--   which the first of them or a timer has waited, open conflicts, and open breakers.
-- keys: timers conflicts trips failure_breakers
-- include: log_reader
-- flags: no-writes

local head, cursor = board().seq, tonumber(redis.call('HGET', K.meta, 'cursor')) or 0
local since = tonumber(redis.call('ZRANGE', K.timers, 0, 0, 'WITHSCORES')[2]) or now()
if cursor < head then since = math.min(since, time_at(cursor + 1)) end
return {
  head, redis.call('XLEN', K.log), board().bytes, head - cursor, math.max(0, now() - since),
  redis.call('ZCARD', K.conflicts),
  redis.call('HLEN', K.trips) + redis.call('HLEN', K.failure_breakers),
}
