-- Deletes a batch of the demotions that no task can need; see lib/demotions.lua.
-- ARGV: the cutoff.
-- Returns: how many it deleted.
-- keys: log demotions
-- include: cutoff
-- flags: allow-oom

check_cutoff()
-- The events of unfinished tasks stay in the log, so none of them is older than its first entry.
local oldest = redis.call('XRANGE', K.log, '-', '+', 'COUNT', 1)[1]
local first = oldest and string.match(oldest[1], '^%d+') or int(FIRST_SEQ)
local old = redis.call('ZRANGEBYSCORE', K.demotions, '-inf', '(' .. first, 'LIMIT', 0, 500)
return #old > 0 and redis.call('ZREM', K.demotions, unpack(old)) or 0
