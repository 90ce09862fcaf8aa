-- Claims in the order of their keys.
-- ARGV: where to start in the index, most claims, most bytes.
-- Returns: the time; then for each its key, "<token> <source>", its lease's end, its result or ''.
-- keys: claims claims_in_order claim_results
-- include: lease
-- flags: no-writes

local result, budget = { now() }, tonumber(ARGV[3])
for _, key in ipairs(redis.call('ZRANGEBYLEX', K.claims_in_order, ARGV[1], '+', 'LIMIT', 0, ARGV[2])) do
  local lease, outcome = lease_of('claim', key), redis.call('HGET', K.claim_results, key) or ''
  result[#result + 1] = { key, redis.call('HGET', K.claims, key), lease and lease.ends or 0, outcome }
  budget = budget - #outcome
  if budget <= 0 then break end
end
return result
