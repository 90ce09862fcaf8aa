-- Reads a range of blobs, until the reply is large.
-- ARGV: ZRANGEBYLEX or ZREVRANGEBYLEX, its two bounds, a count, max bytes, and
--   '1' for names alone.
-- Returns: 1 if there may be more, then { name, stored form } for each blob.
-- keys: blobs blobs_in_order
-- flags: no-writes

local count, bytes_left = tonumber(ARGV[4]), tonumber(ARGV[5])
local found = { 0 }
local names = redis.call(ARGV[1], K.blobs_in_order, ARGV[2], ARGV[3], 'LIMIT', 0, count + 1)
for i, name in ipairs(names) do
  if i > count or bytes_left <= 0 then
    found[1] = 1
    break
  end
  local stored = ARGV[6] == '1' and '=' or redis.call('HGET', K.blobs, name)
  found[i + 1] = { name, stored }
  bytes_left = bytes_left - #name - #stored
end
return found
