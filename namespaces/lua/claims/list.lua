-- Lists claims in the order of their keys.
-- ARGV: where to start in the index, max claims, max bytes.
-- Returns: the time; then for each its key, "<token> <source>", its lease's end, its result or ''.
-- keys: claims claims_in_order claim_results
-- include: lease
-- flags: no-writes

local reply, bytes_left = { now() }, tonumber(ARGV[3])
local keys = redis.call('ZRANGEBYLEX', K.claims_in_order, ARGV[1], '+', 'LIMIT', 0, ARGV[2])
for _, key in ipairs(keys) do
  local lease, result = load_lease('claim', key), redis.call('HGET', K.claim_results, key) or ''
  reply[#reply + 1] = { key, redis.call('HGET', K.claims, key), lease and lease.ends or 0, result }
  bytes_left = bytes_left - #result
  if bytes_left <= 0 then break end
end
return reply
