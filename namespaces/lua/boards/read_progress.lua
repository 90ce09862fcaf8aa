-- Reads how far the controller has come on a board, and what work is left.
-- ARGV: a source.
-- Returns: the fields of `Progress` in stores/boards.py.
-- keys: writers timers task_outcomes tasks_by_state
-- flags: no-writes

local cursor, busy = unpack(redis.call('HMGET', K.meta, 'cursor', 'busy'))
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
}
