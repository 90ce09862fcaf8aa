-- Reads a range of blobs, until the reply is large.
-- ARGV: ZRANGEBYLEX or ZREVRANGEBYLEX, its two bounds, a count, the bytes at which to stop, and
--   '1' for names alone.
-- Returns: 1 if there may be more, then names and stored forms in turn.
-- keys: blobs blobs_in_order
-- flags: no-writes

local count, room = tonumber(ARGV[4]), tonumber(ARGV[5])
local found = { 0 }
for at, name in ipairs(redis.call(ARGV[1], K.blobs_in_order, ARGV[2], ARGV[3], 'LIMIT', 0, count + 1)) do
  if at > count or room <= 0 then
    found[1] = 1
    break
  end
  local stored = ARGV[6] == '1' and '=' or redis.call('HGET', K.blobs, name)
  found[2 * at], found[2 * at + 1] = name, stored
  room = room - #name - #stored
end
return found
