-- Erases the address and the reason of a suppression. Its hash stays, and still suppresses.
-- ARGV: the hash.
-- keys: suppressions
-- include: size
-- flags: allow-oom

local stored = redis.call('HGET', K.suppressions, ARGV[1])
if not stored then return end
local entry = cjson.decode(stored)
entry.address, entry.reason = nil, nil
local kept = cjson.encode(entry)
redis.call('HSET', K.suppressions, ARGV[1], kept)
add_bytes(#kept - #stored)
