-- Deletes claims that expired before one time, and those first seen to be done before another.
-- ARGV: the cutoff, a cursor, and the two times; the second is 0 to keep done claims.
-- Returns: the next cursor.
-- keys: claims claims_in_order claim_results claims_seen_done claimed_paths
-- include: cutoff lease
-- flags: allow-oom

local expired_before, done_before = tonumber(ARGV[4]), tonumber(ARGV[5])

local function is_old(key)
  local lease = load_lease('claim', key)
  if lease then return lease.ends < expired_before end
  if done_before == 0 then return false end
  redis.call('HSETNX', K.claims_seen_done, key, int(now()))
  return tonumber(redis.call('HGET', K.claims_seen_done, key)) < done_before
end

check_cutoff()
local page = redis.call('HSCAN', K.claims, ARGV[3], 'COUNT', 500)
for i = 1, #page[2], 2 do
  local key = page[2][i]
  if is_old(key) and redis.call('ZREM', K.claims_in_order, key) == 1 then
    add_bytes(-CLAIM_BYTES - 3 * #key - redis.call('HSTRLEN', K.claim_results, key))
    for _, hash in ipairs({ K.claims, K.claim_results, K.claims_seen_done }) do
      redis.call('HDEL', hash, key)
    end
    redis.call('ZREM', K.claimed_paths, key)
    drop_lease('claim', key)
  end
end
return page[1]
