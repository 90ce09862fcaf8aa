-- Replaces or deletes a field of a hash, if it still has the value that was read.
-- KEYS: after the declared ones, the hash.
-- ARGV: the field, the SHA-1 of that value, and the new value or '' to delete it.
-- Returns: 1 if it did.
-- keys: weights asks
-- include: size revisions
-- flags: allow-oom

local key, field, new = KEYS[DECLARED + 1], ARGV[1], ARGV[3]
local old = redis.call('HGET', key, field)
if not old or redis.sha1hex(old) ~= ARGV[2] then return 0 end
if new == '' then redis.call('HDEL', key, field) else redis.call('HSET', key, field, new) end
-- The controller's state does not count towards the board's size.
if key ~= K.weights and key ~= K.asks then add_bytes(#new - #old) end
bump_revision('erasures')
return 1
