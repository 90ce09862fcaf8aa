-- Reads how far the controller has come on a board, and what work is left.
-- ARGV: a source.
-- Returns: the fields of `Progress` in stores/boards.py.
-- keys: writers timers task_outcomes tasks_by_state set_aside
-- flags: no-writes

local cursor, busy, dispatched = unpack(redis.call('HMGET', K.meta, 'cursor', 'busy', 'dispatched'))
return {
  board().seq,
  tonumber(cursor) or 0,
  tonumber(redis.call('HGET', K.writers, ARGV[1])) or 0,
  board().bytes,
  redis.call('ZCOUNT', K.timers, '-inf', int(now())),
  busy or '',
  redis.call('LLEN', K.task_outcomes),
  -- No other state sorts between these two.
  redis.call('ZLEXCOUNT', K.tasks_by_state, '[ready', '(running\255'),
  dispatched and cursor - dispatched or 0,
  redis.call('HLEN', K.set_aside),
}
