-- Records that a whole job of the board fails, or that it no longer does.
-- ARGV: its field in `set_aside`, and the record or ''.
-- keys: set_aside
-- flags: allow-oom any-format

if ARGV[2] == '' then
  redis.call('HDEL', K.set_aside, ARGV[1])
elseif redis.call('EXISTS', K.meta) == 1 then
  redis.call('HSET', K.set_aside, ARGV[1], ARGV[2])
end
