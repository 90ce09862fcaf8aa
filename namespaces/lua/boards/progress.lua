-- Where the board stands.
-- ARGV: a source.
-- Returns: head, the controller's cursor, the source's last write, bytes, timers that are due,
--   what the controller is busy with, outcomes that it has not judged, and tasks that are ready
--   or running.
-- keys: writers timers task_outcomes tasks_by_state
-- flags: no-writes

local controller = redis.call('HMGET', K.meta, 'cursor', 'busy')
return {
  board().seq,
  tonumber(controller[1]) or 0,
  tonumber(redis.call('HGET', K.writers, ARGV[1])) or 0,
  board().bytes,
  redis.call('ZCOUNT', K.timers, '-inf', int(now())),
  controller[2] or '',
  redis.call('LLEN', K.task_outcomes),
  -- No other state sorts between these two.
  redis.call('ZLEXCOUNT', K.tasks_by_state, '[ready', '(running\255'),
}
