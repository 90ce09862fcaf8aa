-- Where the board stands.
-- ARGV: a source.
-- Returns: head, the controller's cursor, the source's last write, bytes, timers that are due,
--   and what the controller is busy with.
-- keys: writers timers
-- flags: no-writes

local controller = redis.call('HMGET', K.meta, 'cursor', 'busy')
return {
  board().seq,
  tonumber(controller[1]) or 0,
  tonumber(redis.call('HGET', K.writers, ARGV[1])) or 0,
  board().bytes,
  redis.call('ZCOUNT', K.timers, '-inf', int(now())),
  controller[2] or '',
}
