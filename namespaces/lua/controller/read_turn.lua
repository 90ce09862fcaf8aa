-- Reads the controller's next input.
-- ARGV: max entries, max bytes, max timers.
-- Returns: the cursor, head, the time, when the next timer is due (or 0), what the controller was
--   busy with, due timers with their times, the revisions, the entries after the cursor, the
--   outcomes of tasks, the number of commits, the last entry that has its tasks, and the
--   board's size.
-- keys: timers task_outcomes
-- include: log_reader revisions
-- flags: no-writes

local cursor, busy, commits, dispatched =
  unpack(redis.call('HMGET', K.meta, 'cursor', 'busy', 'commits', 'dispatched'))
cursor = tonumber(cursor) or 0
local next_timer = redis.call('ZRANGEBYSCORE', K.timers, '(' .. int(now()), '+inf', 'WITHSCORES',
  'LIMIT', 0, 1)
return {
  cursor, board().seq, now(), tonumber(next_timer[2]) or 0, busy or '',
  redis.call('ZRANGEBYSCORE', K.timers, '-inf', int(now()), 'WITHSCORES', 'LIMIT', 0, ARGV[3]),
  redis.call('HGETALL', K.revisions),
  entries_after(cursor, tonumber(ARGV[1]), tonumber(ARGV[2])),
  redis.call('LRANGE', K.task_outcomes, 0, ARGV[1] - 1), tonumber(commits) or 0,
  tonumber(dispatched) or cursor, board().bytes,
}
