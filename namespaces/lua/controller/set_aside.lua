-- Sets aside a part of the board on which the controller fails; see stores/set_aside.py.
-- ARGV: its field, the error's type, its name, the microseconds until its timer (0 for a delay that
--   doubles with each failure), and optionally the kind and id of a timer to put off as long.
-- keys: set_aside
-- include: timers
-- flags: allow-oom

local MAX_PARTS, FIRST_DELAY, MAX_DELAY = 1000, 1000000, 600 * 1000000

if board().created == 0 then return end
local stored = redis.call('HGET', K.set_aside, ARGV[1])
if not stored and redis.call('HLEN', K.set_aside) >= MAX_PARTS then
  raise('limit_exceeded', 'Too many parts of the board have failed to set another aside.')
end
local failure = stored and cjson.decode(stored)
  or { failures = 0, seq = tonumber(redis.call('HGET', K.meta, 'cursor')) or 0 }
local delay = tonumber(ARGV[4])
if delay == 0 then delay = math.min(FIRST_DELAY * 2 ^ failure.failures, MAX_DELAY) end
failure.error, failure.name, failure.resumed = ARGV[2], ARGV[3], false
failure.failures = failure.failures + 1
redis.call('HSET', K.set_aside, ARGV[1], cjson.encode(failure))
set_timer('set_aside', ARGV[1], now() + delay)
if ARGV[5] and pop_due_timer(ARGV[5], ARGV[6]) then set_timer(ARGV[5], ARGV[6], now() + delay) end
