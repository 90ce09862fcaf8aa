-- Deletes claims that lapsed before one time, and those that were seen to be done before another.
-- ARGV: the horizon, a cursor, and the two times; the second is 0 to keep done claims.
-- Returns: the next cursor.
-- keys: claims claims_in_order claim_results claims_seen_done
-- include: horizon lease
-- flags: allow-oom

local lapsed_before, done_before = tonumber(ARGV[4]), tonumber(ARGV[5])

local function is_old(key)
  local lease = lease_of('claim', key)
  if lease then return lease.ends < lapsed_before end
  if done_before == 0 then return false end
  redis.call('HSETNX', K.claims_seen_done, key, int(now()))
  return tonumber(redis.call('HGET', K.claims_seen_done, key)) < done_before
end

require_horizon()
local page = redis.call('HSCAN', K.claims, ARGV[3], 'COUNT', 500)
for at = 1, #page[2], 2 do
  local key = page[2][at]
  if is_old(key) and redis.call('ZREM', K.claims_in_order, key) == 1 then
    charge(-CLAIM_BYTES - 3 * #key - redis.call('HSTRLEN', K.claim_results, key))
    for _, hash in ipairs({ K.claims, K.claim_results, K.claims_seen_done }) do
      redis.call('HDEL', hash, key)
    end
    drop_lease('claim', key)
  end
end
return page[1]
